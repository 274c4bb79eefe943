#pragma once

#include <cuda_pipeline_primitives.h>

#include "hopfuse/core/team.hpp"

namespace hopfuse::detail {

inline constexpr int warp_size = 32;
inline constexpr unsigned full_warp = 0xFFFFFFFFU;

__device__ __forceinline__ int warp_inclusive_sum(int value) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const int lower = __shfl_up_sync(full_warp, value, distance);
    if (threadIdx.x % warp_size >= distance) value += lower;
  }
  return value;
}

/// The steps of team.hpp for a CUDA block, on warp shuffles and asynchronous copies.
struct BlockTeam {
  static constexpr bool is_solo = false;

  __device__ __forceinline__ void barrier() const { __syncthreads(); }

  template <class Body>
  __device__ __forceinline__ void for_each(int count, const Body& body) const {
#pragma unroll 1
    for (int i = threadIdx.x; i < count; i += gpu_team_size) body(i);
  }

  __device__ __forceinline__ void exclusive_scan(int* values, int count) const {
    // Up to a warp's worth were written by the warp that scans them.
    if (count > warp_size) barrier();
    if (threadIdx.x < warp_size) {
      const int lane = threadIdx.x;
      int carry = 0;
#pragma unroll 1
      for (int i = lane; i - lane < count; i += warp_size) {
        const int value = i < count ? values[i] : 0;
        const int sum = warp_inclusive_sum(value);
        if (i < count) values[i] = carry + sum - value;
        carry += __shfl_sync(full_warp, sum, warp_size - 1);
      }
      if (lane == 0) values[count] = carry;
    }
    barrier();
  }

  __device__ __forceinline__ void fetch(int* to, const int* from) const {
    __pipeline_memcpy_async(to, from, sizeof(int));
  }

  __device__ __forceinline__ void finish_fetches() const {
    __pipeline_commit();
    __pipeline_wait_prior(0);
    barrier();
  }
};

}  // namespace hopfuse::detail
