#include "hopfuse/core/cuda/pool.hpp"

#include <map>
#include <mutex>

#include "hopfuse/core/cuda/runtime.hpp"

namespace hopfuse::detail {
namespace {

/// Past this, the driver's time is small beside that of filling the array.
constexpr std::size_t largest_array = std::size_t{256} << 20;
constexpr std::uint64_t retained_bytes = std::uint64_t{512} << 20;

/// Null if the device has no pools.
cudaMemPool_t pool_of(const Kokkos::Cuda& exec) {
  static std::mutex mutex;
  static std::map<int, cudaMemPool_t> pools;
  const std::lock_guard<std::mutex> lock(mutex);
  const auto [entry, is_new] = pools.emplace(exec.cuda_device(), nullptr);
  if (is_new && exec.cuda_device_prop().memoryPoolsSupported != 0) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = exec.cuda_device();
    check_cuda(cudaMemPoolCreate(&entry->second, &properties));
    std::uint64_t threshold = retained_bytes;
    check_cuda(cudaMemPoolSetAttribute(entry->second, cudaMemPoolAttrReleaseThreshold, &threshold));
  }
  return entry->second;
}

}  // namespace

std::shared_ptr<void> take_from_pool(const Kokkos::Cuda& exec, const char* label,
                                     std::size_t bytes) {
  const cudaMemPool_t pool = pool_of(exec);
  if (pool == nullptr || bytes == 0 || bytes > largest_array) return nullptr;
  void* data = nullptr;
  if (cudaMallocFromPoolAsync(&data, bytes, pool, exec.cuda_stream()) != cudaSuccess) {
    cudaGetLastError();
    return nullptr;
  }
  const auto space = Kokkos::Tools::make_space_handle(Kokkos::CudaSpace::name());
  const std::string name = concat("hopfuse::", label);
  Kokkos::Tools::allocateData(space, name, data, bytes);
  return {data, [space, name, bytes](void* array) {
            Kokkos::Tools::deallocateData(space, name, array, bytes);
            // As for a View, since any stream may still be using it.
            cudaDeviceSynchronize();
            cudaFreeAsync(array, nullptr);
          }};
}

void empty_pool(const Kokkos::Cuda& exec) {
  const cudaMemPool_t pool = pool_of(exec);
  if (pool == nullptr) return;
  check_cuda(cudaStreamSynchronize(nullptr));
  check_cuda(cudaMemPoolTrimTo(pool, 0));
}

}  // namespace hopfuse::detail
