#include "support/backends.hpp"
#include "support/problem.hpp"
#include "support/transfer.hpp"

using namespace support;
using Ids = std::vector<std::int32_t>;
using Times = std::vector<std::int64_t>;

namespace {

Problem without_features(reference::Graph graph, Ids roots, std::vector<int> fanouts) {
  reference::Matrix none(graph.nodes(), 0);
  return {std::move(graph), none, std::move(roots), std::move(fanouts)};
}

}  // namespace

BACKEND_TEST("random blocks match the oracle", "[blocks]") {
  USING_EXEC;
  for (int trial = 0; trial < 200; ++trial) {
    Random random(3000 + trial);
    Problem problem = random_problem(random);
    if (problem.roots.size() > 2000 && problem.hops() > 2) continue;
    INFO("trial " << trial << ": " << problem.describe());
    const auto expected = reference::sample_blocks(problem.graph, problem.roots, problem);
    REQUIRE(run_blocks<Exec>(problem, true) == expected);
    if (std::count(problem.fanouts.begin(), problem.fanouts.end(), -1) > 0) continue;
    REQUIRE(run_blocks<Exec>(problem, false) == expected);
  }
}

BACKEND_TEST("a block lists its destinations first, then nodes in order of first pick",
             "[blocks]") {
  USING_EXEC;
  const auto graph = reference::graph_of_rows({{}, {0}, {4, 1, 4}, {}, {3, 2}});
  const auto blocks = run_blocks<Exec>(without_features(graph, {2, 1, 2}, {-1, -1}), true);
  CHECK(blocks[0].nodes == Ids{2, 1, 2, 4, 0});
  CHECK(blocks[0].indptr == Ids{0, 3, 4, 7});
  CHECK(blocks[0].indices == Ids{3, 1, 3, 4, 3, 1, 3});
  CHECK(blocks[0].edges == Times{1, 2, 3, 0, 1, 2, 3});
  CHECK(blocks[1].nodes == Ids{2, 1, 2, 4, 0, 3});
  CHECK(blocks[1].indptr == Ids{0, 3, 4, 7, 9, 9});
}

BACKEND_TEST("no root of a block sees another's future", "[blocks]") {
  USING_EXEC;
  auto graph = reference::graph_of_rows({{2}, {2}, {3, 4}, {}, {}});
  graph.times = {1, 1, 2, 8};
  Problem problem = without_features(graph, {0, 1}, {5, 5});
  problem.root_times = {5, 10};
  problem.from_root = true;
  const auto last = run_blocks<Exec>(problem, false)[1];
  CHECK(last.nodes == Ids{0, 1, 2, 2, 3, 3, 4});
  CHECK(last.node_times == Times{5, 10, 5, 10, 5, 10, 10});
  CHECK(last.indptr == Ids{0, 1, 2, 3, 5});
  CHECK(last.indices == Ids{2, 3, 4, 5, 6});
}

BACKEND_TEST("blocks of no roots, no edges or no picks are empty", "[blocks]") {
  USING_EXEC;
  const auto loop = reference::graph_of_rows({{0}});
  for (const Problem& problem :
       {without_features(loop, {}, {2, 2}), without_features(loop, {0}, {0, 0}),
        without_features(reference::graph_of_rows({{}}), {0}, {2, -1})}) {
    for (const bool exact : {false, true}) {
      const auto last = run_blocks<Exec>(problem, exact)[1];
      CHECK(last.nodes == problem.roots);
      CHECK(last.indptr == Ids(problem.roots.size() + 1));
    }
  }
}

BACKEND_TEST("a block is a graph for the fused call", "[blocks]") {
  USING_EXEC;
  using Space = typename Exec::memory_space;
  const Exec exec;
  Random random(4);
  const auto rows = random_graph(random, 200, 8, 0.1);
  const Problem problem(rows, random_matrix(random, 200, 1), random_roots(random, 30, 200), {5});
  const auto block = hopfuse::sample_exact_blocks(exec, upload<Exec>(rows),
                                                  upload<Exec>(problem.roots), {{5}, 0})[0];
  std::vector<double> gathered;
  for (const std::int32_t node : download<Exec>(block.nodes))
    gathered.push_back(problem.x(node, 0));
  const auto x = upload<Exec>(gathered);
  const auto out = hopfuse::make_features<double>(exec, "out", 30, 1);
  const hopfuse::Graph<Space> graph(exec, block.indptr, block.indices, block.nodes.size());
  hopfuse::sample_aggregate(exec, graph, Kokkos::View<double**, Space>(x.data(), x.size(), 1),
                            upload<Exec>(first_nodes(30)), out, {{hopfuse::all_neighbors}, 0});
  CHECK(distance(download_matrix<Exec>(out), problem.expected()) < 1e-12);
}

BACKEND_TEST("blocks that do not fit the call are refused", "[blocks]") {
  USING_EXEC;
  const Exec exec;
  const auto graph = upload<Exec>(reference::graph_of_rows({{0, 1, 1}, {0}}));
  const auto roots = upload<Exec>(Ids{0, 1});
  const auto blocks = hopfuse::make_blocks(exec, graph, 2, {{2}, 0});
  CHECK_ERROR(sample_blocks(exec, graph, roots, blocks, {{3}, 0}),
              "blocks[0].indices has 4 entries, but this call may need 6");
  CHECK_ERROR(sample_blocks(exec, graph, roots, blocks, {{2, 2}, 0}), "but 2 fanouts");
  CHECK_ERROR(make_blocks(exec, graph, 1'000'000, {{4096}, 0, true}), "the limit is 2147483646");
  CHECK_ERROR(make_blocks(exec, graph, 2, {{2}, 0}, {true, true}), "the graph has no times");
  CHECK_ERROR(sample_exact_blocks(exec, graph, upload<Exec>(Ids{0, 2}), {{2, 2}, 0}),
              "roots[1] is 2");
}
