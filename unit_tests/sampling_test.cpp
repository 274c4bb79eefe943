#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "support/backends.hpp"
#include "support/problem.hpp"

using namespace support;
using Ids = std::vector<std::int32_t>;

namespace {

/// Every node's row is 0, 1, ..., degree - 1, so a sampled id is a position.
Problem alike_rows(int nodes, int degree, const std::vector<int>& fanouts) {
  Problem problem(reference::graph_of_rows(std::vector<Ids>(nodes, first_nodes(degree))),
                  reference::Matrix(nodes, 0), first_nodes(nodes), fanouts);
  problem.with_samples = true;
  return problem;
}

std::vector<Ids> split(const Ids& ids, int length) {
  std::vector<Ids> rows;
  for (auto row = ids.begin(); row != ids.end(); row += length)
    rows.emplace_back(row, row + length);
  return rows;
}

Ids sorted(Ids ids) {
  std::sort(ids.begin(), ids.end());
  return ids;
}

/// A chi-square test that a fair source fails less than once in 10,000 times.
void check_equally_likely(const std::vector<Ids>& outcomes, std::size_t possible) {
  std::map<Ids, double> counts;
  for (const Ids& outcome : outcomes) ++counts[outcome];
  REQUIRE(counts.size() == possible);
  const double expected = static_cast<double>(outcomes.size()) / static_cast<double>(possible);
  double chi_square = 0;
  for (const auto& entry : counts) chi_square += std::pow(entry.second - expected, 2) / expected;
  const auto freedom = static_cast<double>(possible - 1);
  CHECK(chi_square < freedom + 4 * std::sqrt(2 * freedom) + 10);
}

}  // namespace

BACKEND_TEST("each subset is equally likely, over consecutive nodes", "[sampling]") {
  USING_EXEC;
  struct Case {
    int degree, fanout, subsets;
  };
  for (const Case c :
       {Case{4, 2, 6}, Case{7, 3, 35}, Case{10, 8, 45}, Case{12, 5, 792}, Case{41, 40, 41}}) {
    auto picks =
        split(run_forward<Exec>(alike_rows(40'000, c.degree, {c.fanout})).samples[0], c.fanout);
    std::transform(picks.begin(), picks.end(), picks.begin(), sorted);
    check_equally_likely(picks, c.subsets);
  }
}

BACKEND_TEST("each subset is equally likely, over consecutive seeds", "[sampling]") {
  USING_EXEC;
  Problem problem = alike_rows(4, 4, {2});
  std::vector<Ids> pairs;
  for (problem.seed = 0; problem.seed < 600; ++problem.seed) {
    pairs.push_back(sorted(split(run_forward<Exec>(problem).samples[0], 2)[0]));
  }
  check_equally_likely(pairs, 6);
}

BACKEND_TEST("neighbouring nodes, seeds and hops draw independently", "[sampling]") {
  USING_EXEC;
  const int nodes = 20'000;
  std::vector<Ids> rows(nodes, first_nodes(5));
  Problem problem = alike_rows(nodes, 5, {1});
  const Ids now = run_forward<Exec>(problem).samples[0];
  ++problem.seed;
  const Ids next_seed = run_forward<Exec>(problem).samples[0];
  // Root nodes + v reads only v, which is thus drawn from at the second hop.
  for (int v = 0; v < nodes; ++v) rows.push_back({v});
  Problem deeper(reference::graph_of_rows(rows), reference::Matrix(std::int64_t{2} * nodes, 0),
                 first_nodes(nodes), {1, 1});
  for (std::int32_t& root : deeper.roots) root += nodes;
  deeper.with_samples = true;
  const Ids next_hop = run_forward<Exec>(deeper).samples[1];

  std::vector<Ids> outcomes;
  for (int v = 0; v < nodes; v += 2)
    outcomes.push_back({now[v], now[v + 1], next_seed[v], next_hop[v]});
  check_equally_likely(outcomes, 625);
}

BACKEND_TEST("with replacement the draws are independent", "[sampling]") {
  USING_EXEC;
  Problem few = alike_rows(20'000, 3, {4});
  few.replace = true;
  check_equally_likely(split(run_forward<Exec>(few).samples[0], 4), 81);

  Problem many = alike_rows(2000, 1000, {25});
  many.replace = true;
  double distinct = 0;
  for (const Ids& picks : split(run_forward<Exec>(many).samples[0], 25)) {
    distinct += static_cast<double>(std::set<int>(picks.begin(), picks.end()).size()) / 2000;
  }
  CHECK(std::abs(distinct - 24.70) < 0.05);
}

BACKEND_TEST("a root's samples do not depend on the batch or its order", "[sampling]") {
  USING_EXEC;
  Problem problem = alike_rows(3000, 50, {4, 3});
  const auto all = split(run_forward<Exec>(problem).samples[1], 12);
  problem.roots = {2999, 17, 17, 0};
  CHECK(split(run_forward<Exec>(problem).samples[1], 12) ==
        std::vector<Ids>{all[2999], all[17], all[17], all[0]});
}

BACKEND_TEST("random padded samples match the oracle, edges and times too", "[sampling]") {
  USING_EXEC;
  for (int trial = 0; trial < 200; ++trial) {
    Random random(2000 + trial);
    Problem problem = random_problem(random);
    std::replace(problem.fanouts.begin(), problem.fanouts.end(), -1, 4);
    INFO("trial " << trial << ": " << problem.describe());
    const reference::Forest forest = problem.forest();
    Sampled sampled = run_sample<Exec>(problem);
    REQUIRE(sampled.nodes == pad(forest, problem.fanouts));
    REQUIRE(sampled.edges == pad_edges(forest, problem.fanouts));
    for (std::size_t hop = 0; hop < sampled.times.size(); ++hop) {
      for (std::int64_t& edge : sampled.edges[hop])
        edge = edge < 0 ? -1 : problem.graph.times[edge];
      REQUIRE(sampled.times[hop] == sampled.edges[hop]);
    }
  }
}
