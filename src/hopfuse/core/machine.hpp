#pragma once

#include <cstdint>

#include "hopfuse/core/kokkos.hpp"

namespace hopfuse::detail {

/// What the planners know of the hardware behind an instance.
struct Machine {
  bool is_gpu = false;
  /// Threads of a CPU, or multiprocessors of a GPU.
  int processors = 1;
  /// A GPU's L2.
  std::int64_t cache_bytes = 0;
};

template <class Exec>
Machine machine_of(const Exec& exec) {
  return {false, exec.concurrency(), 0};
}

#ifdef KOKKOS_ENABLE_CUDA
inline Machine machine_of(const Kokkos::Cuda& exec) {
  const cudaDeviceProp& device = exec.cuda_device_prop();
  return {true, device.multiProcessorCount, device.l2CacheSize};
}
#endif

}  // namespace hopfuse::detail
