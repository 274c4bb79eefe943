#pragma once

#include <array>

#include "hopfuse/core/memory.hpp"
#include "hopfuse/core/types.hpp"
#include "hopfuse/sample/selection.hpp"

namespace hopfuse {

/// Sampled node ids, padded with no_node. With fanouts k1, k2, ..., hops[0] is [roots, k1] and
/// hops[1] is [roots, k1 * k2]: the children of entry j of one hop follow from j * k of the next.
template <class MemorySpace>
struct Samples {
  std::array<Kokkos::View<NodeId**, Kokkos::LayoutRight, MemorySpace>, max_hops> hops;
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

}  // namespace detail

/// Allocates room for the samples. Throws Error for all_neighbors, and OutOfMemory if they cannot
/// fit.
template <class Exec>
Samples<typename Exec::memory_space> make_samples(const Exec& exec, std::int64_t num_roots,
                                                  const Fanouts& fanouts) {
  detail::require(num_roots >= 0, "num_roots is ", num_roots);
  double per_root = 0;
  for (int hop = 0; hop < fanouts.hops(); ++hop) {
    per_root += static_cast<double>(detail::padded_width(fanouts, hop) * sizeof(NodeId));
  }
  detail::require_memory<typename Exec::memory_space>("the padded samples",
                                                      per_root * static_cast<double>(num_roots));
  Samples<typename Exec::memory_space> samples;
  for (int hop = 0; hop < fanouts.hops(); ++hop) {
    samples.hops[hop] =
        detail::allocate<NodeId**>(exec, "samples", num_roots, detail::padded_width(fanouts, hop));
  }
  return samples;
}

}  // namespace hopfuse
