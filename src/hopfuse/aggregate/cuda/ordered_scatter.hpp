#pragma once
// OrderedScatter with a warp as each owner: its lanes search the lists together, then add together.

#include "hopfuse/aggregate/reduction.hpp"
#include "hopfuse/aggregate/tuning.hpp"
#include "hopfuse/sample/for_each_list.hpp"
#include "hopfuse/sample/stored_lists.hpp"

namespace hopfuse::detail {

/// Calls add(j, id), in the whole warp, for each j below `count` whose id_at(j) this warp owns.
template <class IdAt, class Add>
__device__ __forceinline__ void for_each_owned(std::int64_t count, const IdAt& id_at,
                                               const Add& add) {
  constexpr int batch = 16;
  const int lane = threadIdx.x % warp_size;
  const int owner = (blockIdx.x * blockDim.x + threadIdx.x) / warp_size;
  const int owners = gridDim.x * blockDim.x / warp_size;
  for (std::int64_t base = 0; base < count; base += batch * warp_size) {
    NodeId ids[batch];
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      const std::int64_t j = base + b * warp_size + lane;
      ids[b] = j < count ? id_at(j) : no_node;
    }
    unsigned owned = 0;
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      owned |= (ids[b] != no_node && owner_of(ids[b], owners, 0) == owner) << b;
    }
    for (unsigned lanes = __ballot_sync(full_warp, owned != 0); lanes != 0; lanes &= lanes - 1) {
      const int finder = __ffs(lanes) - 1;
      for (unsigned hits = __shfl_sync(full_warp, owned, finder); hits != 0; hits &= hits - 1) {
        const std::int64_t j = base + (__ffs(hits) - 1) * warp_size + finder;
        add(j, id_at(j));
      }
    }
  }
}

template <class Source, class Real>
__global__ void __launch_bounds__(gpu_team_size)
    ordered_scatter_kernel(const __grid_constant__ Source source,
                           const __grid_constant__ ScatterTask<Real> task) {
  // One thread's atomics on one address keep their order, and it need not wait for them.
  const auto add = [&](std::int64_t row, NodeId id, Real weight) {
    constexpr int batch = 4;
    for (int first = threadIdx.x % warp_size; first < task.to.columns; first += batch * warp_size) {
      Real values[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        const int column = first + b * warp_size;
        values[b] = column < task.to.columns ? task.from(row, column) : 0;
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        const int column = first + b * warp_size;
        if (column < task.to.columns) atomicAdd(&task.to(id, column), weight * values[b]);
      }
    }
  };
  const std::int64_t end = source.rows.end();
  if constexpr (std::is_same_v<Source, StoredLists<Real>>) {
    // Stored lists are padded, so all of them are searched as one.
    for_each_owned(
        (end - source.rows.first) * source.stride, [&](std::int64_t j) { return source.ids[j]; },
        [&](std::int64_t j, NodeId id) {
          const std::int64_t row = source.rows.first + j / source.stride;
          add(row, id,
              source.weights != nullptr ? source.weights[j] : task.scale(source.list(row)));
        });
  } else {
    for (std::int64_t row = source.rows.first; row < end; ++row) {
      const PickList<Real> list = source.list(row);
      Real scale = 0;
      for_each_owned(
          list.size, [&](std::int64_t j) { return list.id(static_cast<int>(j)); },
          [&](std::int64_t /*j*/, NodeId id) {
            if (scale == 0) scale = task.scale(list);
            add(row, id, scale);
          });
    }
  }
}

template <class Source, class Real>
void ordered_scatter_in_warps(const Kokkos::Cuda& exec, const Machine& machine,
                              const Source& source, const ScatterTask<Real>& task) {
  launch<ordered_scatter_kernel<Source, Real>>(
      "hopfuse::ordered_scatter", exec,
      dim3(machine.processors * tuning::ordered_blocks_per_processor), gpu_team_size, 0, source,
      task);
}

}  // namespace hopfuse::detail
