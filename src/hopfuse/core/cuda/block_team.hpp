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

  template <class Value>
  __device__ __forceinline__ std::int64_t sum(int count, const Value& value) const {
    std::int64_t total = 0;
    for (int i = threadIdx.x; i < count; i += gpu_team_size) total += value(i);
#pragma unroll
    for (int distance = 1; distance < warp_size; distance *= 2)
      total += __shfl_xor_sync(full_warp, total, distance);
    return join_warps(total).all;
  }

  template <class Value, class Visit>
  __device__ __forceinline__ void scan(int count, const Value& value, const Visit& visit) const {
    unsigned carry = 0;
#pragma unroll 1
    for (int first = 0; first < count; first += gpu_team_size) {
      const int i = first + threadIdx.x;
      const int own = i < count ? value(i) : 0;
      const unsigned in_warp = warp_inclusive_sum(own);
      const WarpSums warps = join_warps(in_warp);
      if (i < count) visit(i, carry + static_cast<unsigned>(warps.before) + in_warp - own, own);
      carry += static_cast<unsigned>(warps.all);
    }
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

 private:
  struct WarpSums {
    std::int64_t before;
    std::int64_t all;
  };

  /// Of the values in the warps' last lanes.
  __device__ __forceinline__ WarpSums join_warps(std::int64_t value) const {
    constexpr int warps = gpu_team_size / warp_size;
    __shared__ std::int64_t values[warps];
    if (threadIdx.x % warp_size == warp_size - 1) values[threadIdx.x / warp_size] = value;
    barrier();
    WarpSums sums{};
#pragma unroll
    for (int w = 0; w < warps; ++w) {
      sums.before += w < threadIdx.x / warp_size ? values[w] : 0;
      sums.all += values[w];
    }
    barrier();
    return sums;
  }
};

}  // namespace hopfuse::detail
