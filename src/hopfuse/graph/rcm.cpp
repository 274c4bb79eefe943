// Apart from the other orders, since Kokkos Kernels' headers are slow to compile.

#include <KokkosGraph_RCM.hpp>

#include "hopfuse/graph/order.hpp"

namespace hopfuse::detail {

Kokkos::View<NodeId*, Kokkos::HostSpace> rcm_places(const Csr& graph) {
  using Offsets = Kokkos::View<const EdgeId*, Kokkos::HostSpace>;
  using Neighbors = Kokkos::View<const NodeId*, Kokkos::HostSpace>;
  return KokkosGraph::Experimental::graph_rcm<Kokkos::DefaultHostExecutionSpace>(
      Offsets(static_cast<const EdgeId*>(graph.offsets), graph.rows + std::size_t{1}),
      Neighbors(graph.neighbors, graph.edges));
}

}  // namespace hopfuse::detail
