#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <atomic>

#include "hopfuse/core/error.hpp"
#include "hopfuse/core/tools.hpp"

namespace hopfuse::detail {

inline void check_cuda(cudaError_t status) {
  if (status != cudaSuccess) fail<std::runtime_error>("CUDA: ", cudaGetErrorString(status));
}

inline bool is_capturing(const Kokkos::Cuda& exec) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  check_cuda(cudaStreamIsCapturing(exec.cuda_stream(), &status));
  return status != cudaStreamCaptureStatusNone;
}

/// Whether the allocation that holds `inside` is known to reach as far as `end`.
inline bool allocation_reaches(const void* inside, const void* end) {
  static const auto address_range = [] {
    void* function = nullptr;
#if CUDART_VERSION >= 12050
    check_cuda(cudaGetDriverEntryPointByVersion("cuMemGetAddressRange", &function, 12000,
                                                cudaEnableDefault));
#else
    check_cuda(cudaGetDriverEntryPoint("cuMemGetAddressRange", &function, cudaEnableDefault));
#endif
    return reinterpret_cast<CUresult (*)(CUdeviceptr*, std::size_t*, CUdeviceptr)>(function);
  }();
  CUdeviceptr base = 0;
  std::size_t bytes = 0;
  return address_range != nullptr &&
         address_range(&base, &bytes, reinterpret_cast<CUdeviceptr>(inside)) == CUDA_SUCCESS &&
         reinterpret_cast<CUdeviceptr>(end) <= base + bytes;
}

/// Leaves the kernel as much L1 as its occupancy allows. Loads in flight are held in L1, and a
/// program may have asked for most of it as shared memory, as Kokkos 3 does: a third of the speed.
template <auto kernel>
void maximise_l1(const Kokkos::Cuda& exec, int threads, std::size_t dynamic_bytes) {
  static const cudaFuncAttributes attributes = [] {
    cudaFuncAttributes result{};
    check_cuda(cudaFuncGetAttributes(&result, kernel));
    return result;
  }();
  static std::atomic<int> last_percent{-1};
  const cudaDeviceProp& device = exec.cuda_device_prop();
  const int blocks = min(device.regsPerMultiprocessor / (round_up(attributes.numRegs, 8) * threads),
                         device.maxThreadsPerMultiProcessor / threads);
  const std::size_t bytes =
      attributes.sharedSizeBytes + dynamic_bytes + device.reservedSharedMemPerBlock;
  const auto percent =
      min(static_cast<int>(ceil_div(100 * blocks * bytes, device.sharedMemPerMultiprocessor)), 100);
  if (last_percent.exchange(percent) == percent) return;
  check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, percent));
}

/// Launches a kernel of our own on the instance's stream, and shows it to Kokkos Tools.
template <auto kernel, class... Arguments>
void launch(const char* label, const Kokkos::Cuda& exec, dim3 grid, dim3 block,
            std::size_t shared_bytes, const Arguments&... arguments) {
  maximise_l1<kernel>(exec, block.x * block.y, shared_bytes);
  const ShownKernel shown(label, exec);
  cudaLaunchConfig_t config{grid, block, shared_bytes, exec.cuda_stream(), nullptr, 0};
  check_cuda(cudaLaunchKernelEx(&config, kernel, arguments...));
}

}  // namespace hopfuse::detail
