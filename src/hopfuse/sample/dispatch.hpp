#pragma once

#include "hopfuse/sample/for_each_list.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "hopfuse/sample/cuda/for_each_list.hpp"
#endif

namespace hopfuse::detail {

/// What a call's kernels have in common.
template <class Exec>
struct Sampler {
  const Exec& exec;
  Machine machine;
  /// Whether to take the warp-level path where the backend has one.
  bool warp_level;
  Rule rule;

  /// Runs a consumer that is written for any team.
  template <class Source, class Consumer>
  void run(const char* label, const Source& source, const LaunchShape& shape,
           const Consumer& consumer) const {
#ifdef KOKKOS_ENABLE_CUDA
    if constexpr (!is_host<Exec>) {
      if (warp_level) return for_each_list_in_blocks(label, exec, source, shape, consumer);
    }
#endif
    for_each_list(label, exec, source, shape, consumer);
  }
};

}  // namespace hopfuse::detail
