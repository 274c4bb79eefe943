#include "hopfuse/graph/cuda/sort_by_key.hpp"

#include <cub/device/device_radix_sort.cuh>

#include "hopfuse/core/cuda/runtime.hpp"
#include "hopfuse/core/memory.hpp"
#include "hopfuse/core/search.hpp"

namespace hopfuse::detail {

template <class Key, class T>
void sort_by_key(const Kokkos::Cuda& exec, Key* keys, T* values, std::int64_t count, int bits) {
  if (count == 0) return;
  const auto other_keys = allocate<Key*>(exec, "sort buffer", count);
  const auto other_values = allocate<T*>(exec, "sort buffer", count);
  cub::DoubleBuffer<Key> key_buffers(keys, other_keys.data());
  cub::DoubleBuffer<T> value_buffers(values, other_values.data());
  const cudaStream_t stream = exec.cuda_stream();
  std::size_t bytes = 0;
  const auto sort = [&](void* scratch) {
    check_cuda(cub::DeviceRadixSort::SortPairs(scratch, bytes, key_buffers, value_buffers, count, 0,
                                               bits, stream));
  };
  sort(nullptr);
  const auto scratch = allocate<char*>(exec, "sort scratch", bytes);
  sort(scratch.data());
  if (key_buffers.Current() != keys) {
    check_cuda(cudaMemcpyAsync(keys, key_buffers.Current(), count * sizeof(Key), cudaMemcpyDefault,
                               stream));
    check_cuda(cudaMemcpyAsync(values, value_buffers.Current(), count * sizeof(T),
                               cudaMemcpyDefault, stream));
  }
  exec.fence();
}

void find_groups(const Kokkos::Cuda& exec, const NodeId* sorted, std::int64_t count,
                 std::int64_t key_count, EdgeId* offsets) {
  parallel_for(
      "hopfuse::find_groups", exec, key_count + 1, KOKKOS_LAMBDA(std::int64_t key) {
        offsets[key] = partition_point(count, [&](EdgeId i) { return sorted[i] < key; });
      });
  exec.fence();
}

template void sort_by_key(const Kokkos::Cuda&, NodeId*, NodeId*, std::int64_t, int);
template void sort_by_key(const Kokkos::Cuda&, NodeId*, EdgeId*, std::int64_t, int);
template void sort_by_key(const Kokkos::Cuda&, std::int64_t*, EdgeId*, std::int64_t, int);

}  // namespace hopfuse::detail
