#pragma once

#include "hopfuse/core/memory.hpp"
#include "hopfuse/graph/csr.hpp"

namespace hopfuse {

/// The order in which a product works on rows. All but `none` need a square graph.
enum class NodeOrder {
  none,
  /// By the length of their rows; ties keep their order.
  degree_descending,
  degree_ascending,
  reverse,
  /// The same shuffle every time.
  random,
  /// Reverse Cuthill-McKee on the undirected graph, from Kokkos Kernels. It runs on one CPU thread.
  rcm,
  /// Nodes that read from each other come together, by label propagation at several scales.
  community
};

namespace detail {

/// The nodes of a square graph in their new order.
template <class Exec>
Array<NodeId, Exec> ordered_nodes(const Exec& exec, const Csr& graph, NodeOrder order);

template <class Exec>
Array<NodeId, Exec> community_order(const Exec& exec, const Csr& graph);

/// Each node's place in the order of a symmetric graph without parallel edges, on the host.
Kokkos::View<NodeId*, Kokkos::HostSpace> rcm_places(const Csr& graph);

/// The inverse of a permutation.
template <class Exec>
Array<NodeId, Exec> inverted(const Exec& exec, const Array<NodeId, Exec>& permutation);

/// The numbers below keys.size() in the order of their keys, which lie in [0, key_count).
template <class Exec>
Array<NodeId, Exec> sorted_by(const Exec& exec, const Array<NodeId, Exec>& keys,
                              std::int64_t key_count);

}  // namespace detail
}  // namespace hopfuse
