#include <cfloat>
#include <cmath>
#include <map>
#include <numeric>

#include "hopfuse/sample/weighted.hpp"
#include "support/backends.hpp"
#include "support/problem.hpp"
#include "support/transfer.hpp"

using namespace support;
using Ids = std::vector<std::int32_t>;
using Weights = std::vector<double>;
using Chances = std::map<Ids, long double>;

namespace {

/// Every node's row is 0, 1, ... with these weights, at times 0, 1, ...
Problem weighted_rows(int nodes, const Weights& weights, int fanout) {
  const Ids row = first_nodes(static_cast<int>(weights.size()));
  auto graph = reference::graph_of_rows(std::vector<Ids>(nodes, row));
  for (int v = 0; v < nodes; ++v) {
    graph.weights.insert(graph.weights.end(), weights.begin(), weights.end());
    graph.times.insert(graph.times.end(), row.begin(), row.end());
  }
  Problem problem(graph, reference::Matrix(nodes, 0), first_nodes(nodes), {fanout});
  problem.weighted = true;
  return problem;
}

/// The chance of every sequence of successive draws.
void enumerate(Weights weights, int draws, bool replace, Ids taken, long double chance,
               Chances& chances) {
  if (draws == 0) {
    chances[taken] = chance;
    return;
  }
  const long double left = std::accumulate(weights.begin(), weights.end(), 0.0L);
  taken.push_back(0);
  for (double& weight : weights) {
    const double own = weight;
    if (!replace) weight = 0;
    if (own > 0) enumerate(weights, draws - 1, replace, taken, chance * own / left, chances);
    weight = own;
    ++taken.back();
  }
}

/// A chi-square test, with the rare sequences pooled, that a fair source fails less than once in
/// 10,000 times.
template <class Exec>
void check_chances(const Problem& problem, const Weights& weights) {
  const int fanout = problem.fanouts[0];
  Chances chances;
  enumerate(weights, fanout, problem.replace, {}, 1, chances);
  std::map<Ids, double> counts;
  const Ids picks = run_sample<Exec>(problem).nodes[0];
  for (auto row = picks.begin(); row != picks.end(); row += fanout) ++counts[{row, row + fanout}];
  const auto trials = static_cast<double>(problem.roots.size());
  double chi_square = 0;
  double freedom = 0;
  double rare = 0;
  double expected_rare = 0;
  for (const auto& [sequence, chance] : chances) {
    const auto expected = static_cast<double>(chance) * trials;
    if (expected < 10) {
      rare += counts[sequence];
      expected_rare += expected;
    } else {
      chi_square += std::pow(counts[sequence] - expected, 2) / expected;
      ++freedom;
    }
  }
  CHECK(counts.size() == chances.size());
  CHECK(chi_square < freedom + 4 * std::sqrt(2 * freedom) + 10);
  CHECK(std::abs(rare - expected_rare) <=
        5 * std::sqrt(expected_rare) + (expected_rare > 1e-6 ? 3 : 1e-6));
}

}  // namespace

BACKEND_TEST("weighted draws have the enumerated chances", "[weighted]") {
  USING_EXEC;
  Weights long_row(77, 1e-30);
  long_row[3] = 1e30, long_row[64] = 1, long_row[65] = 2, long_row[76] = 4;
  const std::vector<std::pair<Weights, int>> cases{
      {{1, 2, 3, 4}, 2},
      {{1e30, 1, 3}, 2},
      {Weights(6, 0.001), 3},
      {{5, 0, 1, 0, 0, 2, 9, 1, 0, 3, 1, 7, 2}, 3},
      {{1e-30, 2e30, 3e-30, 1, 1e30, 2e-30, 1e-30}, 5},
      {{DBL_MAX, DBL_MAX / 2, DBL_MAX, DBL_MAX / 4}, 2},
      {{4e-323, 1e-323, 2e-323}, 2},
      {{1e-300, 1e300, 3e-300}, 2},
      {long_row, 2}};
  for (const auto& [weights, fanout] : cases) {
    for (const bool replace : {false, true}) {
      INFO(weights.size() << " weights from " << weights[0] << ", replace " << replace);
      Problem problem = weighted_rows(weights.size() > 20 ? 4000 : 20'000, weights, fanout);
      problem.replace = replace;
      check_chances<Exec>(problem, weights);
    }
  }
}

BACKEND_TEST("weights outside a window do not disturb those inside", "[weighted]") {
  USING_EXEC;
  Weights all(30, 1e30);
  Weights inside(30, 0);
  for (int i = 5; i < 19; ++i) all[i] = inside[i] = 1e-30 * (i % 4);
  Problem problem = weighted_rows(20'000, all, 2);
  problem.window = {5, 19};
  for (const bool replace : {false, true}) {
    problem.replace = replace;
    check_chances<Exec>(problem, inside);
  }
}

BACKEND_TEST("an edge of weight 0 is never drawn", "[weighted]") {
  USING_EXEC;
  Problem problem = weighted_rows(3, {0, 0, 1}, 2);
  problem.roots = {1};
  CHECK(run_sample<Exec>(problem).nodes[0] == Ids{2, -1});
  problem.replace = true;
  CHECK(run_sample<Exec>(problem).nodes[0] == Ids{2, 2});
  problem.fanouts = {-1};
  CHECK(run_blocks<Exec>(problem, true)[0].edges == std::vector<std::int64_t>{5});
  problem.fanouts = {2};
  problem.graph.weights.assign(9, 0);
  CHECK(run_sample<Exec>(problem).nodes[0] == Ids{-1, -1});
}

BACKEND_TEST("large weighted fanouts on long rows match the oracle", "[weighted]") {
  USING_EXEC;
  Random random(6);
  auto graph = reference::graph_of_rows({random_roots(random, 70'001, 3), {}, Ids(5000, 1)});
  add_edge_data(random, graph);
  for (const int fanout : {31, 200, 1000, 4096}) {
    Problem problem(graph, random_matrix(random, 3, 2), {0, 1, 2}, {fanout});
    problem.weighted = true;
    for (const auto path : {hopfuse::KernelPath::fastest, hopfuse::KernelPath::portable}) {
      problem.path = path;
      CHECK(run_sample<Exec>(problem).edges == pad_edges(problem.forest(), problem.fanouts));
      CHECK(distance(run_forward<Exec>(problem).out, problem.expected()) <= problem.tolerance());
    }
  }
}

BACKEND_TEST("bad weights are refused by name", "[weighted]") {
  USING_EXEC;
  const Exec exec;
  const auto graph = upload<Exec>(reference::graph_of_rows({{}, {0, 2}, {1}}));
  const auto index = [&](const auto& weights) {
    index_edges(exec, graph, {upload<Exec>(weights)});
  };
  CHECK_ERROR(index(Weights{1, -2, 1}), "the weight of edge 1, from node 2 to node 1, is -2");
  CHECK_ERROR(index(std::vector<float>{1, 1, NAN}), "edge 2, from node 1 to node 2, is NaN");
  CHECK_ERROR(index(Weights{INFINITY, 1, 1}), "is inf");
  CHECK_ERROR(index(Weights{1, 1}), "there are 2 weights, but 3 edges");
  CHECK_ERROR(index(Weights{1e308, 1e-320, 1}), "the limit is 600 orders of magnitude");
  CHECK_ERROR(sample(exec, graph, upload<Exec>(Ids{0}), hopfuse::make_samples(exec, 1, {2}),
                     {{2}, 0, false, true}),
              "weighted is set, but the graph has no index of weights");
}

TEST_CASE("the portable logarithm is accurate over the whole unit interval", "[weighted]") {
  double worst = 0;
  for (double u = 0x1p-53; u < 0.9; u *= 1.003) {
    for (const double v : {u, 1 - u}) {
      worst = std::max(worst, std::abs(hopfuse::detail::minus_log(v) / -std::log(v) - 1));
    }
  }
  CHECK(worst < 4 * DBL_EPSILON);
}
