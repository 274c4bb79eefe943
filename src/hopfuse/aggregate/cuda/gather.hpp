#pragma once
// The warp-level gather.

#include "hopfuse/aggregate/cuda/packs.hpp"
#include "hopfuse/sample/cuda/staged_lists.hpp"

namespace hopfuse::detail {

template <class Op, class Pack, class Scalar, bool may_be_long>
struct GatherPacks {
  using Real = RealOf<Scalar>;
  using Total = Partial<Op, Real, Pack::size>;

  GatherTask<Scalar> task;
  Tiling tiling;
  bool aligned_output;

  template <class Lists>
  __device__ __forceinline__ void operator()(const BlockTeam& team, const Lists& lists) const {
    for_each_share<Pack>(
        tiling, lists.row_count, static_cast<int>(task.to.columns), [&](const Share<Pack>& share) {
          PickList<Real> list{};
          Total total;
          if (share.active) {
            list = lists[share.row];
            const Span span = share.span(tiling, list.size);
            total = reduce_list<Op, may_be_long>(list, span.begin, span.begin + span.size,
                                                 task.from, share.pack);
          }
          if (tiling.parts > 1) {
            merge_through_scratch(team, total, share.active && share.part == 0, tiling.parts,
                                  tiling.lanes);
          }
          if (share.active && share.part == 0) {
            store_pack(task.destination(lists.first_row + share.row), aligned_output, share.pack,
                       Finish<Real>(list, total.present, task.average), total);
          }
        });
  }
};

template <class Op, class Pack, class Source, class Scalar>
void gather_packs(const Kokkos::Cuda& exec, const Machine& machine, const Stage& stage,
                  std::int64_t rows, const Source& source, const GatherTask<Scalar>& task) {
  constexpr bool may_be_long = std::is_same_v<Source, WholeRowLists<RealOf<Scalar>>>;
  const auto [shape, tiling] = tile_rows<Pack, Scalar>(machine, stage, rows, task.to.columns);
  for_each_list_in_blocks("hopfuse::gather", exec, in_scratch(source), shape,
                          GatherPacks<Op, Pack, Scalar, may_be_long>{
                              task, tiling, task.to.rows_aligned_to(pack_bytes)});
}

template <class Op, class Source, class Scalar>
void gather_in_blocks(const Kokkos::Cuda& exec, const Machine& machine, const Stage& stage,
                      std::int64_t rows, const Source& source, const GatherTask<Scalar>& task) {
  if (can_load_packs(task.from)) {
    gather_packs<Op, AlignedPack<Scalar>>(exec, machine, stage, rows, source, task);
  } else {
    gather_packs<Op, UnalignedPack<Scalar>>(exec, machine, stage, rows, source, task);
  }
}

}  // namespace hopfuse::detail
