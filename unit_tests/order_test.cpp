#include <algorithm>

#include "support/backends.hpp"
#include "support/problem.hpp"
#include "support/transfer.hpp"

using hopfuse::NodeOrder;
using namespace support;
using Ids = std::vector<std::int32_t>;

namespace {

template <class Exec>
Ids order_of(const reference::Graph& graph, NodeOrder order) {
  hopfuse::PropagationOptions options;
  options.order = order;
  return download<Exec>(
      hopfuse::Propagation<float, typename Exec::memory_space>(Exec(), upload<Exec>(graph), options)
          .order());
}

/// The share of the edges whose ends are less than `reach` apart in the order.
double share_within(const reference::Graph& graph, const Ids& order, int reach) {
  Ids places(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) places[order[i]] = static_cast<int>(i);
  double near = 0;
  for (int v = 0; v < graph.nodes(); ++v) {
    for (auto e = graph.offsets[v]; e < graph.offsets[v + 1]; ++e) {
      near += std::abs(places[v] - places[graph.neighbors[e]]) < reach ? 1 : 0;
    }
  }
  return near / static_cast<double>(graph.neighbors.size());
}

/// A five-point stencil, diagonal included.
reference::Graph shuffled_grid(int side) {
  Ids ids = first_nodes(side * side);
  std::shuffle(ids.begin(), ids.end(), Random(1));
  std::vector<Ids> rows(ids.size());
  for (int v = 0; v < side * side; ++v) {
    rows[ids[v]].push_back(ids[v]);
    for (const int u : {v % side > 0 ? v - 1 : -1, v - side}) {
      if (u < 0) continue;
      rows[ids[v]].push_back(ids[u]);
      rows[ids[u]].push_back(ids[v]);
    }
  }
  return reference::graph_of_rows(rows);
}

}  // namespace

BACKEND_TEST("the simple orders are what their names say", "[order]") {
  USING_EXEC;
  const auto graph = reference::graph_of_rows({{0}, {0, 0, 0}, {}, {1}});
  CHECK(order_of<Exec>(graph, NodeOrder::degree_descending) == Ids{1, 0, 3, 2});
  CHECK(order_of<Exec>(graph, NodeOrder::degree_ascending) == Ids{2, 0, 3, 1});
  CHECK(order_of<Exec>(graph, NodeOrder::reverse) == Ids{3, 2, 1, 0});
}

BACKEND_TEST("each order is a permutation, and the same on every backend", "[order]") {
  USING_EXEC;
  Random random(3);
  for (const double empty_share : {0.0, 0.7, 1.0}) {
    const auto graph = random_graph(random, 3001, 5, empty_share);
    for (const NodeOrder order : {NodeOrder::random, NodeOrder::rcm, NodeOrder::community}) {
      Ids nodes = order_of<Exec>(graph, order);
      CHECK(nodes == order_of<Kokkos::DefaultHostExecutionSpace>(graph, order));
      std::sort(nodes.begin(), nodes.end());
      CHECK(nodes == first_nodes(3001));
    }
  }
}

BACKEND_TEST("rcm and community bring a shuffled mesh's neighbours together", "[order]") {
  USING_EXEC;
  const auto grid = shuffled_grid(100);
  CHECK(share_within(grid, order_of<Exec>(grid, NodeOrder::random), 250) < 0.3);
  CHECK(share_within(grid, order_of<Exec>(grid, NodeOrder::rcm), 250) == 1);
  CHECK(share_within(grid, order_of<Exec>(grid, NodeOrder::community), 250) > 0.88);
}

BACKEND_TEST("community finds planted communities", "[order]") {
  USING_EXEC;
  // 81% of the edges stay inside communities of 500.
  hopfuse::GraphShape shape{"planted", 20'000, 20, 1, 2000, 0, 0, 500, 0.81};
  const auto graph = download<Exec>(hopfuse::generate(Exec(), shape).graph);
  CHECK(share_within(graph, order_of<Exec>(graph, NodeOrder::community), 500) > 0.75);
}
