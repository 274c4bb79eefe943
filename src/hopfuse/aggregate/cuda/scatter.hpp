#pragma once
// The warp-level scatters.

#include "hopfuse/aggregate/cuda/packs.hpp"

namespace hopfuse::detail {

template <class Pack, class Real>
struct ScatterPacks {
  ScatterTask<Real> task;
  Tiling tiling;

  template <class Lists>
  __device__ __forceinline__ void operator()(const BlockTeam& /*team*/, const Lists& lists) const {
    for_each_share<Pack>(tiling, lists.row_count, static_cast<int>(task.to.columns),
                         [&](const Share<Pack>& share) {
                           if (!share.active) return;
                           const Pack& pack = share.pack;
                           Real values[Pack::size] = {};
#pragma unroll
                           for (int i = 0; i < Pack::size; ++i) {
                             if (pack.column(i) < pack.end)
                               values[i] = task.from(lists.first_row + share.row, pack.column(i));
                           }
                           const PickList<Real> list = lists[share.row];
                           const Real scale = task.scale(list);
                           const Span span = share.span(tiling, list.size);
                           // An atomic that misses L2 holds up those behind it, so the rows are
                           // requested first.
                           constexpr int run = tuning::scatter_run;
                           for (int left = span.size; left > 0; left -= run) {
                             const int begin = span.begin + span.size - left;
                             const int end = begin + min(left, run);
#pragma unroll 5
                             for (int j = begin; j < end; ++j) {
                               const NodeId id = list.id(j);
                               if (id != no_node) prefetch(pack.address(task.to, id));
                             }
                             add_run(list, begin, end, pack, scale, values);
                           }
                         });
  }

 private:
  __device__ __forceinline__ void add_run(const PickList<Real>& list, int begin, int end,
                                          const Pack& pack, Real scale, const Real* values) const {
    // The compiler may not move a load across an atomic, so a batch of ids is read first.
    constexpr int batch = 5;
    for (int left = end - begin; left > 0; left -= batch) {
      NodeId ids[batch];
      Real weights[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        ids[b] = b < left ? list.id(end - left + b) : no_node;
        weights[b] = b < left ? list.weight(end - left + b) : 0;
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        if (ids[b] != no_node) add(ids[b], pack, scale * weights[b], values);
      }
    }
  }

  __device__ __forceinline__ void add(NodeId row, const Pack& pack, Real weight,
                                      const Real* values) const {
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
    if constexpr (std::is_same_v<Pack, AlignedPack<float>>) {
      if (pack.is_whole()) {
        asm volatile(
            "red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(pack.address(task.to, row)),
            "f"(weight * values[0]), "f"(weight * values[1]), "f"(weight * values[2]),
            "f"(weight * values[3]));
        return;
      }
    }
#endif
#pragma unroll
    for (int i = 0; i < Pack::size; ++i) {
      if (pack.column(i) < pack.end) atomicAdd(&task.to(row, pack.column(i)), weight * values[i]);
    }
  }
};

template <class Pack, class Source, class Real>
void scatter_packs(const Kokkos::Cuda& exec, const Machine& machine, const Stage& stage,
                   std::int64_t rows, const Source& source, const ScatterTask<Real>& task) {
  const auto [shape, tiling] = tile_rows<Pack, Real>(machine, stage, rows, task.to.columns);
  for_each_list_in_blocks("hopfuse::scatter", exec, source, shape,
                          ScatterPacks<Pack, Real>{task, tiling});
}

template <class Source, class Real>
void scatter_in_blocks(const Kokkos::Cuda& exec, const Machine& machine, const Stage& stage,
                       std::int64_t rows, const Source& source, const ScatterTask<Real>& task) {
  // Only Hopper and later add 16 bytes at once, and only floats.
  if constexpr (std::is_same_v<Real, float>) {
    if (exec.cuda_device_prop().major >= 9 && AlignedPack<float>::suits(task.to)) {
      return scatter_packs<AlignedPack<float>>(exec, machine, stage, rows, source, task);
    }
  }
  scatter_packs<UnalignedPack<Real>>(exec, machine, stage, rows, source, task);
}

}  // namespace hopfuse::detail
