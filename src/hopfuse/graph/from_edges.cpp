#include "hopfuse/graph/from_edges.hpp"

#include "hopfuse/core/search.hpp"
#include "hopfuse/graph/edge_runs.hpp"
#include "hopfuse/graph/group_by_key.hpp"

namespace hopfuse::detail {

template <class Exec>
Graph<typename Exec::memory_space> build_graph(const Exec& exec, VectorRef<const NodeId> sources,
                                               VectorRef<const NodeId> targets,
                                               std::int64_t num_nodes, EdgeId* edge_ids) {
  require(num_nodes >= 0 && num_nodes <= max_nodes, "a graph has 0 to ", max_nodes, " nodes, not ",
          num_nodes);
  require(sources.size == targets.size, "there are ", sources.size, " sources but ", targets.size,
          " targets");
  require_ids_below(exec, "sources", sources, static_cast<NodeId>(num_nodes));
  require_ids_below(exec, "targets", targets, static_cast<NodeId>(num_nodes));
  const auto neighbors = allocate<NodeId*>(exec, "neighbors", sources.size);
  const auto source = KOKKOS_LAMBDA(EdgeId e) { return sources[e]; };
  if (edge_ids == nullptr) {
    return {exec, group_by_key(exec, targets, num_nodes, source, neighbors.data()), neighbors};
  }
  const auto offsets = group_by_key(exec, targets, num_nodes, Position(), edge_ids);
  parallel_for(
      "hopfuse::gather_sources", exec, sources.size,
      KOKKOS_LAMBDA(EdgeId e) { neighbors(e) = sources[edge_ids[e]]; });
  return {exec, offsets, neighbors};
}

template <class Exec>
Array<NodeId, Exec> edge_targets(const Exec& exec, const Csr& csr) {
  const auto targets = allocate<NodeId*>(exec, "edge targets", csr.edges);
  for_each_edge(
      "hopfuse::edge_targets", exec, csr,
      KOKKOS_LAMBDA(NodeId row, EdgeId e) { targets(e) = row; });
  return targets;
}

#define HOPFUSE_INSTANTIATE(Exec)                                                                 \
  template Graph<Exec::memory_space> build_graph(const Exec&, VectorRef<const NodeId>,            \
                                                 VectorRef<const NodeId>, std::int64_t, EdgeId*); \
  template Array<NodeId, Exec> edge_targets(const Exec&, const Csr&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
