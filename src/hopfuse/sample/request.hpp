#pragma once

#include "hopfuse/graph/index.hpp"
#include "hopfuse/sample/selection.hpp"

namespace hopfuse::detail {

/// What every call that samples is given, as the compiled library takes it.
struct Request {
  EdgeOrder edges;
  VectorRef<const NodeId> roots;
  Selection selection;
  /// Set if `edges` has only one rank's rows.
  std::optional<NodeId> partitioned_nodes = std::nullopt;

  NodeId nodes() const { return partitioned_nodes.value_or(edges.csr.rows); }
};

/// Throws Error if the selection contradicts itself, or the graph lacks its index.
EdgeOrder order_for(const EdgeOrder& plain, const Indexes* indexes, const Selection& selection);

template <class MemorySpace>
EdgeOrder order_for(const Graph<MemorySpace>& graph, const Selection& selection) {
  return order_for({graph.csr(), graph.degrees(), graph.origin()}, graph.indexes(), selection);
}

inline void require_edge_times(const EdgeOrder& edges, const char* wanted_for) {
  require(edges.times != nullptr || edges.csr.edges == 0, "the graph has no times for ", wanted_for,
          "; give them to index_edges");
}

template <class Exec, class MemorySpace, class Roots>
Request make_request(const Graph<MemorySpace>& graph, const Roots& roots,
                     const Selection& selection) {
  static_assert(is_backend<Exec>, "hopfuse runs on Serial, OpenMP and Cuda");
  static_assert(can_access<Exec, MemorySpace> && can_access<Exec, typename Roots::memory_space>,
                "hopfuse: the execution space cannot reach an argument's memory");
  static_assert(std::is_same_v<typename Roots::non_const_value_type, NodeId>,
                "hopfuse: roots are std::int32_t");
  return {order_for(graph, selection), vector_ref<const NodeId>(roots), selection};
}

}  // namespace hopfuse::detail
