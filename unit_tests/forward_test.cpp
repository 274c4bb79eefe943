#include <cmath>

#include "support/backends.hpp"
#include "support/problem.hpp"
#include "support/transfer.hpp"

using hopfuse::KernelPath;
using hopfuse::Reduce;
using hopfuse::Sharing;
using reference::distance;
using reference::graph_of_rows;
using reference::Matrix;
using namespace support;

namespace {

Matrix column(const std::vector<double>& values) {
  Matrix matrix(static_cast<std::int64_t>(values.size()), 1);
  matrix.values = values;
  return matrix;
}

/// Checks the call under each way of carrying it out.
template <class Exec>
void check_every_way(Problem problem, const Matrix& expected) {
  for (const KernelPath path : {KernelPath::fastest, KernelPath::portable}) {
    for (const Sharing sharing : {Sharing::never, Sharing::always}) {
      problem.path = path;
      problem.sharing = sharing;
      INFO(problem.describe());
      CHECK(distance(run_forward<Exec>(problem).out, expected) <= problem.tolerance());
    }
  }
}

}  // namespace

BACKEND_TEST("random calls match the oracle", "[forward]") {
  USING_EXEC;
  for (int trial = 0; trial < 400; ++trial) {
    Random random(trial);
    const Problem problem = random_problem(random);
    INFO("trial " << trial << ": " << problem.describe());
    const reference::Forest forest = problem.forest();
    const auto expected = [&](int depth) {
      return aggregate(forest, depth, for_oracle(problem.reduce), problem.x);
    };
    const Outputs outputs = run_forward<Exec>(problem);
    REQUIRE(distance(outputs.out, expected(problem.hops())) <= problem.tolerance());
    if (problem.with_first_hop)
      REQUIRE(distance(outputs.first_hop, expected(1)) <= problem.tolerance());
    if (problem.with_samples) REQUIRE((outputs.samples == pad(forest, problem.fanouts)));
  }
}

BACKEND_TEST("a nested mean is a mean of means, without the empty nodes", "[forward]") {
  USING_EXEC;
  const auto graph = graph_of_rows({{1, 2, 3}, {4}, {4, 5, 6}, {}, {}, {}, {}});
  const Matrix x = column({0, 64, 64, 64, 1, 2, 9});
  check_every_way<Exec>({graph, x, {0, 1}, {5, 5}}, column({(1 + 4) / 2.0, 0}));
}

BACKEND_TEST("a node whose neighbours are all empty is left out too", "[forward]") {
  USING_EXEC;
  const auto graph = graph_of_rows({{1, 2}, {3}, {4}, {}, {5}, {}});
  check_every_way<Exec>({graph, column({0, 0, 0, 0, 0, 8}), {0}, {2, 2, 2}}, column({8}));
}

BACKEND_TEST("a graph without edges gives zeros and no samples", "[forward]") {
  USING_EXEC;
  for (const bool replace : {false, true}) {
    Problem problem(graph_of_rows({{}, {}, {}, {}, {}}), Matrix(5, 3, 1), first_nodes(5), {2});
    problem.replace = replace;
    problem.with_samples = true;
    const Outputs outputs = run_forward<Exec>(problem);
    CHECK(distance(outputs.out, Matrix(5, 3)) == 0);
    CHECK(outputs.samples[0] == std::vector<std::int32_t>(10, -1));
  }
}

BACKEND_TEST("no roots, or no columns, is not an error", "[forward]") {
  USING_EXEC;
  const auto graph = graph_of_rows({{1}, {0}});
  CHECK(run_forward<Exec>({graph, Matrix(2, 4), {}, {3, 3}}).out.rows == 0);
  Problem problem(graph, Matrix(2, 0), {1}, {1});
  problem.with_samples = true;
  CHECK(run_forward<Exec>(problem).samples == reference::Padded{{0}});
}

BACKEND_TEST("a repeated root gets bit-equal rows", "[forward]") {
  USING_EXEC;
  Random random(1);
  for (const int width : {1, 7, 100, 602}) {
    for (const std::vector<int>& fanouts : {std::vector{10}, {15, 10}, {-1}}) {
      Matrix x = random_matrix(random, 50, width);
      for (double& value : x.values) value /= 3;
      const std::vector<std::int32_t> roots(3001, 8);
      const Matrix out =
          run_forward<Exec>({random_graph(random, 50, 40, 0), x, roots, fanouts}).out;
      CHECK(std::equal(out.values.begin() + width, out.values.end(), out.values.begin()));
    }
  }
}

BACKEND_TEST("parallel edges each count", "[forward]") {
  USING_EXEC;
  Problem problem(graph_of_rows({{}, {0, 0, 0, 0, 0}}), column({1.5, 7}), {1}, {-1});
  problem.reduce = Reduce::sum;
  check_every_way<Exec>(problem, column({7.5}));
}

BACKEND_TEST("a maximum of negative features is negative, and zero for an empty row", "[forward]") {
  USING_EXEC;
  Problem problem(graph_of_rows({{}, {0}, {1}}), column({-1, -2, -3}), first_nodes(3), {2});
  problem.reduce = Reduce::max;
  check_every_way<Exec>(problem, column({0, -1, -2}));
}

BACKEND_TEST("NaN and infinity reach the rows that read them, and no others", "[forward]") {
  USING_EXEC;
  const auto graph = graph_of_rows({{0, 2}, {2, 0}, {2, 3}, {1}, {4, 2}});
  Problem problem(graph, column({NAN, -INFINITY, 1, 3, INFINITY}), first_nodes(5), {9});
  check_every_way<Exec>(problem, column({NAN, NAN, 2, -INFINITY, INFINITY}));
  problem.reduce = Reduce::max;
  check_every_way<Exec>(problem, column({NAN, NAN, 3, -INFINITY, INFINITY}));
}

BACKEND_TEST("the largest fanouts and long rows match the oracle", "[forward]") {
  USING_EXEC;
  Random random(2);
  std::vector<std::vector<std::int32_t>> rows(40);
  for (auto& row : rows) row = random_roots(random, 3, 40);
  rows[0] = random_roots(random, 4097, 40);
  rows[1] = random_roots(random, 9000, 40);
  rows[2] = random_roots(random, 400'000, 40);
  rows[3] = {0, 1, 5};
  rows[5] = {};
  const Matrix x = random_matrix(random, 40, 5);
  for (const std::vector<int>& fanouts : {std::vector{4096}, {-1}, {2, 4096}, {700, 2}}) {
    Problem problem(graph_of_rows(rows), x, first_nodes(6), fanouts);
    check_every_way<Exec>(problem, problem.expected());
    if (fanouts[0] == -1) continue;
    problem.with_samples = true;
    CHECK((run_forward<Exec>(problem).samples == pad(problem.forest(), fanouts)));
  }
}

BACKEND_TEST("four hops of the largest fanout take linear time", "[forward]") {
  USING_EXEC;
  Random random(3);
  Problem problem(random_graph(random, 30, 4, 0), Matrix(30, 2, 1), first_nodes(30),
                  {4096, 4096, 4096, 4096});
  problem.replace = true;
  CHECK(distance(run_forward<Exec>(problem).out, Matrix(30, 2, 1)) <= problem.tolerance());
}

BACKEND_TEST("a sum over more than 2^24 edges loses none", "[forward]") {
  USING_EXEC;
  const std::int64_t degree = 20'000'000;
  Problem problem({{0, degree}, std::vector<std::int32_t>(degree)}, column({1}), {0}, {-1});
  problem.reduce = Reduce::sum;
  CHECK(run_forward<Exec>(problem).out(0, 0) == degree);
}

BACKEND_TEST("very wide rows match the oracle", "[forward]") {
  USING_EXEC;
  Random random(4);
  const auto graph = random_graph(random, 9, 3, 0.1);
  const Problem problem(graph, random_matrix(random, 9, 4500), first_nodes(9), {3, 2});
  check_every_way<Exec>(problem, problem.expected());
}
