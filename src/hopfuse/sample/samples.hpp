#pragma once

#include <array>

#include "hopfuse/core/memory.hpp"
#include "hopfuse/sample/request.hpp"

namespace hopfuse {

/// Sampled node ids, padded with -1. With fanouts k1, k2, ..., hops[0] is [roots, k1] and hops[1]
/// is [roots, k1 * k2]: the children of entry j of one hop follow from j * k of the next.
template <class MemorySpace>
struct Samples {
  template <class T>
  using Hops = std::array<Kokkos::View<T**, Kokkos::LayoutRight, MemorySpace>, max_hops>;

  /// One matrix for each hop, from the roots outwards.
  Hops<NodeId> hops;
  /// The ids and times of the picked edges, shaped and padded alike. Written if they are allocated.
  Hops<EdgeId> edges;
  Hops<Time> times;
};

/// What a sampler tells of each picked edge, beside its node.
struct EdgeOutputs {
  bool ids = false;
  bool times = false;
};

namespace detail {

/// The entries that each root has at a hop, counted from 0.
inline std::int64_t padded_width(const Fanouts& fanouts, int hop) {
  std::int64_t width = 1;
  for (int h = 0; h <= hop; ++h) {
    require(fanouts[h] != all_neighbors, "the fanout of hop ", h + 1,
            " is -1, but padded samples need a fixed fanout");
    width *= fanouts[h];
  }
  return width;
}

inline double bytes_per_pick(EdgeOutputs outputs) {
  return sizeof(NodeId) + (outputs.ids ? sizeof(EdgeId) : 0) + (outputs.times ? sizeof(Time) : 0);
}

inline double padded_bytes_per_root(const Fanouts& fanouts, EdgeOutputs outputs) {
  double picks = 0;
  for (int hop = 0; hop < fanouts.hops(); ++hop) {
    picks += static_cast<double>(padded_width(fanouts, hop));
  }
  return picks * bytes_per_pick(outputs);
}

struct PaddedHop {
  MatrixRef<NodeId> nodes;
  MatrixRef<EdgeId> edges;
  MatrixRef<Time> times;
};
using PaddedHops = std::array<PaddedHop, max_hops>;

template <class Exec, class MemorySpace>
PaddedHops padded_hops(const Samples<MemorySpace>& samples) {
  static_assert(can_access<Exec, MemorySpace>,
                "hopfuse: the execution space cannot reach the samples");
  PaddedHops hops;
  for (int hop = 0; hop < max_hops; ++hop) {
    hops[hop] = {matrix_ref<NodeId>(samples.hops[hop]), matrix_ref<EdgeId>(samples.edges[hop]),
                 matrix_ref<Time>(samples.times[hop])};
  }
  return hops;
}

template <class Exec>
void sample_padded(const Exec& exec, const Request& request, const PaddedHops& hops);

}  // namespace detail

/// Allocates room for the samples. Throws Error for all_neighbors, and OutOfMemory if they cannot
/// fit.
template <class Exec>
Samples<typename Exec::memory_space> make_samples(const Exec& exec, std::int64_t num_roots,
                                                  const Fanouts& fanouts,
                                                  EdgeOutputs outputs = {}) {
  using detail::allocate;
  detail::require(num_roots >= 0, "num_roots is ", num_roots);
  detail::require_memory<typename Exec::memory_space>(
      "the padded samples",
      detail::padded_bytes_per_root(fanouts, outputs) * static_cast<double>(num_roots));
  Samples<typename Exec::memory_space> samples;
  for (int hop = 0; hop < fanouts.hops(); ++hop) {
    const std::int64_t width = detail::padded_width(fanouts, hop);
    samples.hops[hop] = allocate<NodeId**>(exec, "samples", num_roots, width);
    if (outputs.ids) samples.edges[hop] = allocate<EdgeId**>(exec, "samples", num_roots, width);
    if (outputs.times) samples.times[hop] = allocate<Time**>(exec, "samples", num_roots, width);
  }
  return samples;
}

/// Writes the samples that sample_aggregate draws with the same selection. The work is queued on
/// `exec`, and errors are as for that call; on a GPU a root out of range gets only padding.
template <class Exec, class MemorySpace, class Roots>
void sample(const Exec& exec, const Graph<MemorySpace>& graph, const Roots& roots,
            const Samples<MemorySpace>& samples, const Selection& selection) {
  detail::sample_padded(exec, detail::make_request<Exec>(graph, roots, selection),
                        detail::padded_hops<Exec>(samples));
}

}  // namespace hopfuse
