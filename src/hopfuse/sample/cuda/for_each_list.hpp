#pragma once
// for_each_list as a CUDA kernel of our own, with the columns' tiles along the grid's y.

#include "hopfuse/core/cuda/block_team.hpp"
#include "hopfuse/core/cuda/runtime.hpp"
#include "hopfuse/sample/cuda/warp_draw.hpp"
#include "hopfuse/sample/for_each_list.hpp"

namespace hopfuse::detail {

template <class Source, class Consumer>
__global__ void __launch_bounds__(gpu_team_size, gpu_teams_per_processor)
    for_each_list_kernel(const __grid_constant__ Source source,
                         const __grid_constant__ Consumer consumer, int rows_per_team) {
  extern __shared__ __align__(16) char forest_scratch[];
  for_each_group(BlockTeam(), source, rows_per_team, blockIdx.x, gridDim.x, forest_scratch,
                 consumer);
}

template <class Source, class Consumer>
void for_each_list_in_blocks(const char* label, const Kokkos::Cuda& exec, Source source,
                             const LaunchShape& shape, const Consumer& consumer) {
  const std::int64_t bytes = source.lay_out(shape.rows_per_team);
  launch<for_each_list_kernel<Source, Consumer>>(
      label, exec, dim3(static_cast<unsigned>(shape.teams), shape.tiles), gpu_team_size, bytes,
      source, consumer, shape.rows_per_team);
}

}  // namespace hopfuse::detail
