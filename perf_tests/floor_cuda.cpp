#include "floor.hpp"
#include "hopfuse/core/cuda/runtime.hpp"

namespace bench {
namespace {

using hopfuse::NodeId;
using hopfuse::detail::ceil_div;
using hopfuse::detail::matrix_ref;
using hopfuse::detail::MatrixRef;

// A block takes one tile of one root: x runs along the tile's float4s, and y along the leaves.
constexpr int threads = 128;
constexpr int in_flight = 8;

__device__ void add(float4& sum, float4 value) {
  sum = {sum.x + value.x, sum.y + value.y, sum.z + value.z, sum.w + value.w};
}

__device__ float4* pack_of(const MatrixRef<float>& matrix, std::int64_t row) {
  return reinterpret_cast<float4*>(matrix.row(row)) + blockIdx.y * blockDim.x + threadIdx.x;
}

__device__ bool inside(const MatrixRef<float>& matrix) {
  return 4 * (blockIdx.y * blockDim.x + threadIdx.x) < matrix.columns;
}

__device__ void load_ids(const MatrixRef<NodeId>& leaves, int first, NodeId* ids) {
#pragma unroll
  for (int i = 0; i < in_flight; ++i) {
    const int j = first + i * blockDim.y;
    ids[i] = j < leaves.columns ? leaves.row(blockIdx.x)[j] : -1;
  }
}

__global__ void __launch_bounds__(threads, 8)
    gather_kernel(MatrixRef<NodeId> leaves, MatrixRef<float> x, MatrixRef<float> out) {
  __shared__ float4 sums[threads];
  float4 sum{};
  for (int first = threadIdx.y; first < leaves.columns && inside(x);
       first += in_flight * blockDim.y) {
    NodeId ids[in_flight];
    float4 values[in_flight];
    load_ids(leaves, first, ids);
#pragma unroll
    for (int i = 0; i < in_flight; ++i)
      values[i] = ids[i] >= 0 ? __ldg(pack_of(x, ids[i])) : float4{};
#pragma unroll
    for (int i = 0; i < in_flight; ++i) add(sum, values[i]);
  }
  sums[threadIdx.y * blockDim.x + threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y > 0 || !inside(x)) return;
  for (int y = 1; y < blockDim.y; ++y) add(sum, sums[y * blockDim.x + threadIdx.x]);
  *pack_of(out, blockIdx.x) = sum;
}

__global__ void scatter_kernel(MatrixRef<NodeId> leaves, MatrixRef<float> from,
                               MatrixRef<float> to) {
  if (!inside(to)) return;
  const float4 value = *pack_of(from, blockIdx.x);
  for (int first = threadIdx.y; first < leaves.columns; first += in_flight * blockDim.y) {
    NodeId ids[in_flight];
    load_ids(leaves, first, ids);
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      if (ids[i] >= 0) asm volatile("prefetch.global.L2 [%0];" ::"l"(pack_of(to, ids[i])));
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      if (ids[i] < 0) continue;
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
      atomicAdd(pack_of(to, ids[i]), value);
#else
      for (int c = 0; c < 4; ++c) atomicAdd(&pack_of(to, ids[i])->x + c, (&value.x)[c]);
#endif
    }
  }
}

template <auto kernel>
void launch(const Leaves& leaves, const Features<float>& from, const Features<float>& to,
            int tile) {
  int lanes = 1;
  while (4 * lanes < tile) lanes *= 2;
  const dim3 grid(leaves.extent(0), ceil_div(static_cast<int>(to.extent(1)), 4 * lanes));
  hopfuse::detail::launch<kernel>("floor", Exec(), grid, dim3(lanes, std::min(threads / lanes, 20)),
                                  0, matrix_ref<NodeId>(leaves), matrix_ref<float>(from),
                                  matrix_ref<float>(to));
}

}  // namespace

std::vector<int> floor_tiles(int width) {
  std::vector<int> tiles{std::min(width, 128)};
  for (const int tile : {64, 32}) {
    if (tile < width) tiles.push_back(tile);
  }
  return tiles;
}

void floor_gather(const Leaves& leaves, const Features<float>& x, const Features<float>& out,
                  int tile) {
  launch<gather_kernel>(leaves, x, out, tile);
}

void floor_scatter(const Leaves& leaves, const Features<float>& grad_out,
                   const Features<float>& grad_x, int tile) {
  launch<scatter_kernel>(leaves, grad_out, grad_x, tile);
}

}  // namespace bench
