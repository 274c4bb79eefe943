#pragma once

#include "hopfuse/core/matrix_ref.hpp"
#include "hopfuse/core/memory.hpp"
#include "hopfuse/graph/graph.hpp"

namespace hopfuse {
namespace detail {

template <class Exec>
Graph<typename Exec::memory_space> build_graph(const Exec& exec, VectorRef<const NodeId> sources,
                                               VectorRef<const NodeId> targets,
                                               std::int64_t num_nodes, EdgeId* edge_ids);

/// The row in which each edge is stored.
template <class Exec>
Array<NodeId, Exec> edge_targets(const Exec& exec, const Csr& csr);

}  // namespace detail

/// Builds the graph of the edges sources(e) -> targets(e), each stored in its target's row.
///
/// A row keeps its edges in the order of the input. Parallel edges and self loops stay. If
/// `edge_ids` is given, it receives the position in the input of each stored edge. Throws Error for
/// an id outside [0, num_nodes).
template <class Exec, class Sources, class Targets>
Graph<typename Exec::memory_space> graph_from_edges(
    const Exec& exec, const Sources& sources, const Targets& targets, std::int64_t num_nodes,
    const detail::Array<EdgeId, Exec>& edge_ids = {}) {
  static_assert(detail::is_backend<Exec>, "hopfuse runs on Serial, OpenMP and Cuda");
  static_assert(std::is_same_v<typename Sources::non_const_value_type, NodeId> &&
                    std::is_same_v<typename Targets::non_const_value_type, NodeId>,
                "hopfuse: node ids are std::int32_t");
  static_assert(detail::can_access<Exec, typename Sources::memory_space> &&
                    detail::can_access<Exec, typename Targets::memory_space>,
                "hopfuse: the execution space cannot reach the edges");
  detail::require(edge_ids.data() == nullptr || edge_ids.size() == sources.size(), "edge_ids has ",
                  edge_ids.size(), " entries, but there are ", sources.size(), " edges");
  return detail::build_graph(exec, detail::vector_ref<const NodeId>(sources),
                             detail::vector_ref<const NodeId>(targets), num_nodes, edge_ids.data());
}

}  // namespace hopfuse
