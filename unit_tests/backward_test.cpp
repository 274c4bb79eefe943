#include "support/backends.hpp"
#include "support/problem.hpp"
#include "support/transfer.hpp"

using hopfuse::Reduce;
using reference::distance;
using reference::Matrix;
using namespace support;

namespace {

double dot(const Matrix& a, const Matrix& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.values.size(); ++i) sum += a.values[i] * b.values[i];
  return sum;
}

Matrix random_grad_out(Random& random, const Problem& problem) {
  return random_matrix(random, static_cast<std::int64_t>(problem.roots.size()), problem.x.columns);
}

}  // namespace

BACKEND_TEST("random gradients match the oracle, and are added to what was there", "[backward]") {
  USING_EXEC;
  for (int trial = 0; trial < 400; ++trial) {
    Random random(1000 + trial);
    const Problem problem = random_problem(random);
    INFO("trial " << trial << ": " << problem.describe());
    const Matrix grad_out = random_grad_out(random, problem);
    const Matrix before = random_matrix(random, problem.x.rows, problem.x.columns);
    Matrix expected = before;
    const reference::Forest forest = problem.forest();
    const reference::Reduce reduce = for_oracle(problem.reduce);
    add_gradient(forest, problem.hops(), reduce, problem.x, grad_out, expected);
    if (problem.with_first_hop) add_gradient(forest, 1, reduce, problem.x, grad_out, expected);
    // On a tiny graph one entry can be the sum of very many terms.
    REQUIRE(distance(run_backward<Exec>(problem, grad_out, before), expected) <=
            100 * problem.tolerance());
  }
}

BACKEND_TEST("gradients match finite differences of the forward call", "[backward]") {
  USING_EXEC;
  Random random(5);
  for (const Reduce reduce : {Reduce::mean, Reduce::sum, Reduce::max}) {
    const auto graph = random_graph(random, 12, 3, 0.2);
    Problem problem(graph, Matrix(12, 2), {0, 3, 3, 7, 11}, {3, 2});
    // Far enough apart that a step changes no maximum's place.
    for (std::size_t i = 0; i < problem.x.values.size(); ++i)
      problem.x.values[i] = static_cast<double>(i * 7 % 24);
    problem.reduce = reduce;
    problem.storage = Storage::float64;
    const Matrix grad_out = random_grad_out(random, problem);
    const Matrix gradient = run_backward<Exec>(problem, grad_out, Matrix(12, 2));
    const double loss = dot(run_forward<Exec>(problem).out, grad_out);
    Matrix slopes(12, 2);
    for (std::size_t i = 0; i < slopes.values.size(); ++i) {
      Problem moved = problem;
      moved.x.values[i] += 1e-3;
      slopes.values[i] = (dot(run_forward<Exec>(moved).out, grad_out) - loss) / 1e-3;
    }
    CHECK(dot(slopes, slopes) > 0);
    CHECK(distance(gradient, slopes) < 1e-8);
  }
}

BACKEND_TEST("a tie for the maximum goes to the first pick", "[backward]") {
  USING_EXEC;
  Problem problem(reference::graph_of_rows({{2, 1}, {3}, {4, 3}, {}, {}}), Matrix(5, 1, 1), {0},
                  {2, 2});
  problem.reduce = Reduce::max;
  for (const auto sharing : {hopfuse::Sharing::never, hopfuse::Sharing::always}) {
    problem.sharing = sharing;
    CHECK(run_backward<Exec>(problem, Matrix(1, 1, 1), Matrix(5, 1)).values ==
          std::vector<double>{0, 0, 0, 0, 1});
  }
}

BACKEND_TEST("deterministic gradients have the same bits every time", "[backward]") {
  USING_EXEC;
  Random random(6);
  const auto graph = random_graph(random, 200, 20, 0.1);
  for (const Reduce reduce : {Reduce::mean, Reduce::max}) {
    for (const auto sharing : {hopfuse::Sharing::never, hopfuse::Sharing::always}) {
      Problem problem(graph, random_matrix(random, 200, 33), random_roots(random, 3000, 200),
                      {15, 10});
      problem.reduce = reduce;
      problem.sharing = sharing;
      problem.deterministic = true;
      Matrix grad_out = random_grad_out(random, problem);
      for (double& value : grad_out.values) value /= 3;
      const Matrix first = run_backward<Exec>(problem, grad_out, Matrix(200, 33));
      CHECK(dot(first, first) > 0);
      for (int repeat = 0; repeat < 3; ++repeat) {
        CHECK(distance(run_backward<Exec>(problem, grad_out, Matrix(200, 33)), first) == 0);
      }
#ifdef KOKKOS_ENABLE_SERIAL
      if (hopfuse::detail::is_host<Exec>) {
        CHECK(distance(run_backward<Kokkos::Serial>(problem, grad_out, Matrix(200, 33)), first) ==
              0);
      }
#endif
    }
  }
}
