#include "hopfuse/graph/subgraph.hpp"

#include "hopfuse/core/search.hpp"

namespace hopfuse {

template <class Exec>
Dataset<typename Exec::memory_space> edges_between(const Exec& exec,
                                                   const Dataset<typename Exec::memory_space>& data,
                                                   Time start, Time end) {
  using namespace detail;
  const Csr csr = data.graph.csr();
  if (csr.edges == 0) return data;
  require(static_cast<EdgeId>(data.times.size()) == csr.edges,
          "a window needs times, but the graph has none");
  const Origin origin = data.graph.origin();
  const Time* const all_times = data.times.data();
  const double* const all_weights = data.weights.size() > 0 ? data.weights.data() : nullptr;
  const EdgeId* const all_ids = data.edge_ids.size() > 0 ? data.edge_ids.data() : nullptr;
  const auto before = allocate<EdgeId*>(exec, "edge places", csr.edges + 1);
  const auto is_inside = KOKKOS_LAMBDA(EdgeId e) {
    return all_times[e] >= start && all_times[e] < end;
  };
  const EdgeId kept =
      exclusive_sum("hopfuse::count_edges", exec, csr.edges, is_inside, before.data());

  Dataset<typename Exec::memory_space> inside = data;
  const auto offsets = allocate<EdgeId*>(exec, "offsets", csr.rows + EdgeId{1});
  const auto neighbors = allocate<NodeId*>(exec, "neighbors", kept);
  const auto times = inside.times = allocate<Time*>(exec, "times", kept);
  const auto ids = inside.edge_ids = allocate<EdgeId*>(exec, "edge ids", kept);
  const auto weights = inside.weights =
      allocate<double*>(exec, "weights", all_weights != nullptr ? kept : 0);
  parallel_for(
      "hopfuse::find_rows", exec, csr.rows + EdgeId{1},
      KOKKOS_LAMBDA(EdgeId row) { offsets(row) = before(csr.offset(row)); });
  parallel_for(
      "hopfuse::move_edges", exec, csr.edges, KOKKOS_LAMBDA(EdgeId e) {
        const EdgeId place = before(e);
        if (before(e + 1) == place) return;
        neighbors(place) = csr.neighbors[e];
        times(place) = all_times[e];
        ids(place) = all_ids != nullptr ? all_ids[e] : origin.edge + e;
        if (all_weights != nullptr) weights(place) = all_weights[e];
      });
  inside.graph =
      Graph<typename Exec::memory_space>(exec, offsets, neighbors, csr.columns).at(origin);
  return inside;
}

#define HOPFUSE_INSTANTIATE(Exec)                     \
  template Dataset<Exec::memory_space> edges_between( \
      const Exec&, const Dataset<Exec::memory_space>&, Time, Time);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse
