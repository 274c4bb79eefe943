// The ways that only large inputs take: long rows in chunks, and copies of column-major matrices.

#include "support/backends.hpp"
#include "support/events.hpp"
#include "support/propagation.hpp"
#include "support/transfer.hpp"

using hopfuse::KernelPath;
using hopfuse::Reduce;
using reference::distance;
using reference::Matrix;
using namespace support;

namespace {

/// Both passes against the oracle. Events is left with the forward one's kernels.
template <class Exec>
void check_both_passes(Random& random, const Problem& problem) {
  INFO(problem.describe());
  const reference::Forest forest = problem.forest();
  const reference::Reduce reduce = for_oracle(problem.reduce);
  Matrix out;
  Events::watch([&] { out = run_forward<Exec>(problem).out; });
  CHECK(distance(out, aggregate(forest, problem.hops(), reduce, problem.x)) <= problem.tolerance());

  const Matrix grad_out = random_matrix(random, out.rows, out.columns);
  const Matrix before = random_matrix(random, problem.x.rows, problem.x.columns);
  Matrix expected = before;
  add_gradient(forest, problem.hops(), reduce, problem.x, grad_out, expected);
  CHECK(distance(run_backward<Exec>(problem, grad_out, before), expected) <=
        100 * problem.tolerance());
}

/// Row 0 is long, row 1 is long but reads only empty rows, and row 2 reads those and then others.
reference::Graph graph_with_hubs(Random& random) {
  constexpr int nodes = 3000;
  constexpr int first_empty = 1000;
  std::vector<std::vector<std::int32_t>> rows(nodes);
  const auto between = [&](int count, int first, int end) {
    std::vector<std::int32_t> ids = random_roots(random, count, end - first);
    for (std::int32_t& id : ids) id += first;
    return ids;
  };
  for (int v = 4; v < first_empty; ++v) rows[v] = between(1 + v % 2, 4, 2 * first_empty);
  rows[0] = between(66'000, 4, nodes);
  rows[1] = rows[2] = between(20'000, first_empty, nodes);
  for (const std::int32_t id : between(300, 4, first_empty)) rows[2].push_back(id);
  rows[3] = {1, 2, 7};
  return reference::graph_of_rows(rows);
}

}  // namespace

BACKEND_TEST("long rows in chunks match the oracle", "[shortcuts]") {
  USING_EXEC;
  Random random(1);
  reference::Graph graph = graph_with_hubs(random);
  add_edge_data(random, graph);
  for (int trial = 0; trial < 27; ++trial) {
    Problem problem(graph, random_matrix(random, graph.nodes(), one_of(random, {1, 5})),
                    {3, 0, 1, 2, 9, 2}, std::vector(1 + trial % 3, -1));
    problem.reduce = static_cast<Reduce>(trial / 3 % 3);
    problem.storage = problem.reduce == Reduce::sum
                          ? Storage::float64
                          : one_of(random, {Storage::float32, Storage::bfloat16});
    problem.path = one_of(random, {KernelPath::fastest, KernelPath::portable});
    if (trial / 9 == 1) problem.window = {-15, 15};
    // With times, three hops of -1 would not fit the workspace.
    if (trial / 9 == 2 && problem.hops() < 3) problem.root_times.assign(problem.roots.size(), 18);
    check_both_passes<Exec>(random, problem);
    CHECK(Events::saw("hopfuse::join_chunks"));
  }
}

BACKEND_TEST("blocks of long rows match the oracle", "[shortcuts]") {
  USING_EXEC;
  Random random(2);
  const reference::Graph graph = graph_with_hubs(random);
  const Problem problem(graph, Matrix(graph.nodes(), 0), {2999, 3, 0, 2998}, {-1, -1});
  CHECK(
      (run_blocks<Exec>(problem, true) == reference::sample_blocks(graph, problem.roots, problem)));
}

BACKEND_TEST("column-major matrices give the oracle's results through their copies",
             "[shortcuts]") {
  USING_EXEC;
  Random random(3);
  const reference::Graph graph = random_graph(random, 2100, 8, 0.1);
  for (int trial = 0; trial < 4; ++trial) {
    const Matrix x = random_matrix(random, graph.nodes(), 131);
    Problem problem(graph, x, random_roots(random, 6000, graph.nodes()), {9});
    problem.layout = Layout::left;
    problem.storage = static_cast<Storage>(trial % 3);
    problem.path = trial == 1 ? KernelPath::portable : KernelPath::fastest;
    // Then the copies hold only some columns at a time.
    if (trial == 3) problem.budget = 1'200'000;
    check_both_passes<Exec>(random, problem);
    CHECK(Events::saw("hopfuse::copy_matrix"));

    Product product{graph, x};
    product.layout = Layout::left;
    product.storage = problem.storage;
    product.apply.accumulate = trial % 2 == 0;
    CHECK(distance(run_product<Exec>(product), product.expected()) <= problem.tolerance());
  }
}
