#pragma once
// run_teams as a CUDA kernel of our own. A body that cuts columns into tiles reads blockIdx.y.

#include "hopfuse/core/cuda/block_team.hpp"
#include "hopfuse/core/cuda/runtime.hpp"
#include "hopfuse/core/launch.hpp"

namespace hopfuse::detail {

/// A body may trade registers for blocks by naming another number.
template <class Body, class = void>
inline constexpr int resident_blocks = gpu_teams_per_processor;
template <class Body>
inline constexpr int resident_blocks<Body, std::void_t<decltype(Body::teams_per_processor)>> =
    Body::teams_per_processor;

template <class Body>
__global__ void __launch_bounds__(gpu_team_size, resident_blocks<Body>)
    block_kernel(const __grid_constant__ Body body) {
  extern __shared__ __align__(16) char block_scratch[];
  body(BlockTeam(), TeamPlace{blockIdx.x, gridDim.x, block_scratch});
}

template <class Body>
void run_blocks(const char* label, const Kokkos::Cuda& exec, std::int64_t blocks, int tiles,
                std::int64_t scratch_bytes, const Body& body) {
  launch<block_kernel<Body>>(label, exec, dim3(static_cast<unsigned>(blocks), tiles), gpu_team_size,
                             scratch_bytes, body);
}

}  // namespace hopfuse::detail
