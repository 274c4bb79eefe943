#include "hopfuse/graph/order.hpp"

#include "hopfuse/core/random.hpp"
#include "hopfuse/graph/edge_runs.hpp"
#include "hopfuse/graph/group_by_key.hpp"
#include "hopfuse/graph/matrix.hpp"

namespace hopfuse::detail {
namespace {

template <class Exec>
Array<NodeId, Exec> degree_order(const Exec& exec, const Csr& graph, bool descending) {
  NodeId longest = 0;
  const auto keys = allocate<NodeId*>(exec, "degrees", graph.rows);
  Kokkos::parallel_reduce(
      "hopfuse::max_degree", Range<Exec>(exec, 0, graph.rows),
      KOKKOS_LAMBDA(std::int64_t v, NodeId & most) { most = max(most, keys(v) = graph.degree(v)); },
      Kokkos::Max<NodeId>(longest));
  parallel_for(
      "hopfuse::turn_keys", exec, descending ? graph.rows : 0,
      KOKKOS_LAMBDA(std::int64_t v) { keys(v) = longest - keys(v); });
  return sorted_by(exec, keys, longest + std::int64_t{1});
}

template <class Exec>
SparseMatrix<float> undirected(const Exec& exec, const Csr& graph) {
  const auto rows = allocate<NodeId*>(exec, "undirected edges", 2 * graph.edges);
  const auto columns = allocate<NodeId*>(exec, "undirected edges", 2 * graph.edges);
  for_each_edge(
      "hopfuse::mirror_edges", exec, graph, KOKKOS_LAMBDA(NodeId row, EdgeId e) {
        rows(2 * e) = columns(2 * e + 1) = row;
        columns(2 * e) = rows(2 * e + 1) = graph.neighbors[e];
      });
  return coalesced(exec, Entries<float, Exec>{rows, columns, {}}, graph.rows, graph.rows);
}

template <class Exec>
Array<NodeId, Exec> rcm_order(const Exec& exec, const Csr& graph) {
  const SparseMatrix<float> both_ways = undirected(exec, graph);
  Csr csr = both_ways.csr;
  // All orders of a full matrix are alike, and Kokkos Kernels 3.4 finds no node to start from.
  if (csr.edges == EdgeId{csr.rows} * csr.rows) return ordered_nodes(exec, graph, NodeOrder::none);
  const auto on_host = [](auto* data, std::size_t size) {
    using Value = std::remove_pointer_t<decltype(data)>;
    return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), Array<Value, Exec>(data, size));
  };
  const auto offsets =
      on_host(static_cast<EdgeId*>(const_cast<void*>(csr.offsets)), csr.rows + std::size_t{1});
  const auto neighbors = on_host(const_cast<NodeId*>(csr.neighbors), csr.edges);
  csr.offsets = offsets.data();
  csr.neighbors = neighbors.data();
  const auto places = allocate<NodeId*>(exec, "node order", graph.rows);
  Kokkos::deep_copy(places, rcm_places(csr));
  return inverted(exec, places);
}

}  // namespace

template <class Exec>
Array<NodeId, Exec> inverted(const Exec& exec, const Array<NodeId, Exec>& permutation) {
  const auto inverse = allocate<NodeId*>(exec, "node order", permutation.size());
  parallel_for(
      "hopfuse::invert_order", exec, static_cast<std::int64_t>(permutation.size()),
      KOKKOS_LAMBDA(std::int64_t i) { inverse(permutation(i)) = static_cast<NodeId>(i); });
  exec.fence();
  return inverse;
}

template <class Exec>
Array<NodeId, Exec> sorted_by(const Exec& exec, const Array<NodeId, Exec>& keys,
                              std::int64_t key_count) {
  const auto order = allocate<NodeId*>(exec, "node order", keys.size());
  group_by_key(exec, vector_ref<const NodeId>(keys), key_count, Position(), order.data());
  return order;
}

template <class Exec>
Array<NodeId, Exec> ordered_nodes(const Exec& exec, const Csr& graph, NodeOrder order) {
  const NodeId count = graph.rows;
  require(count == graph.columns, "the matrix is ", count, " x ", graph.columns,
          ", but a node order needs a square one");
  if (count < 2) order = NodeOrder::none;
  if (order == NodeOrder::rcm) return rcm_order(exec, graph);
  if (order == NodeOrder::community) return community_order(exec, graph);
  if (order == NodeOrder::degree_descending || order == NodeOrder::degree_ascending) {
    return degree_order(exec, graph, order == NodeOrder::degree_descending);
  }
  const auto nodes = allocate<NodeId*>(exec, "node order", count);
  const RandomPermutation shuffle{RandomStream(0), count};
  parallel_for(
      "hopfuse::order_nodes", exec, count, KOKKOS_LAMBDA(std::int64_t i) {
        nodes(i) = static_cast<NodeId>(order == NodeOrder::random    ? shuffle(i)
                                       : order == NodeOrder::reverse ? count - 1 - i
                                                                     : i);
      });
  return nodes;
}

#define HOPFUSE_INSTANTIATE(Exec)                                                                \
  template Array<NodeId, Exec> inverted(const Exec&, const Array<NodeId, Exec>&);                \
  template Array<NodeId, Exec> sorted_by(const Exec&, const Array<NodeId, Exec>&, std::int64_t); \
  template Array<NodeId, Exec> ordered_nodes(const Exec&, const Csr&, NodeOrder);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
