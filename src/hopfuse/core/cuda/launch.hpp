#pragma once
// run_teams as a CUDA kernel of our own. A body that cuts columns into tiles reads blockIdx.y.

#include <cooperative_groups.h>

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

template <class First, class... Later>
struct InTurn {
  /// More blocks take longer to meet.
  static constexpr int teams_per_processor = 8;
  First first;
  InTurn<Later...> later;

  InTurn(const First& now, const Later&... then) : first(now), later(then...) {}
  __device__ __forceinline__ void operator()(const BlockTeam& team, const TeamPlace& place) const {
    first(team, place);
    cooperative_groups::this_grid().sync();
    later(team, place);
  }
};

template <class Last>
struct InTurn<Last> : Last {
  explicit InTurn(const Last& last) : Last(last) {}
};

/// One launch, whose blocks all finish a phase before any starts the next. False if the device
/// cannot hold them all at once.
template <class... Phases>
bool run_blocks_in_turn(const char* label, const Kokkos::Cuda& exec, std::int64_t blocks,
                        const Phases&... phases) {
  using Body = InTurn<Phases...>;
  const cudaDeviceProp& device = exec.cuda_device_prop();
  if (device.cooperativeLaunch == 0) return false;
  blocks = min<std::int64_t>(blocks, device.multiProcessorCount * Body::teams_per_processor);
  maximise_l1<block_kernel<Body>>(exec, gpu_team_size, 0);
  cudaLaunchAttribute together{};
  together.id = cudaLaunchAttributeCooperative;
  together.val.cooperative = 1;
  const cudaLaunchConfig_t config{
      dim3(static_cast<unsigned>(blocks)), gpu_team_size, 0, exec.cuda_stream(), &together, 1};
  const ShownKernel shown(label, exec);
  const cudaError_t status = cudaLaunchKernelEx(&config, block_kernel<Body>, Body(phases...));
  if (status != cudaErrorCooperativeLaunchTooLarge) check_cuda(status);
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

}  // namespace hopfuse::detail
