#pragma once
// The warp-level gather.

#include "hopfuse/aggregate/cuda/packs.hpp"
#include "hopfuse/sample/cuda/staged_lists.hpp"

namespace hopfuse::detail {

template <class Op, class Pack, class Scalar, bool may_be_long, bool cached>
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
            const int end = span.begin + span.size;
            if constexpr (cached) {
              total =
                  reduce_list<Op, may_be_long>(list, span.begin, end, task.from,
                                               CachedPack<Pack, Scalar>{share.pack, task.cache});
            } else {
              total = reduce_list<Op, may_be_long>(list, span.begin, end, task.from, share.pack);
            }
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

template <class Pack, bool cached, class Source, class Scalar>
void gather_packs(const Launcher<Kokkos::Cuda>& launcher, const Stage& stage, std::int64_t rows,
                  const Source& source, bool take_max, const GatherTask<Scalar>& task) {
  constexpr bool may_be_long = std::is_same_v<Source, WholeRowLists<RealOf<Scalar>>>;
  const auto launch = tile_rows<Pack, Scalar>(launcher.machine, stage, rows, task.to.columns);
  const auto run = [&](auto op) {
    for_each_list_in_blocks("hopfuse::gather", launcher.exec, in_scratch(source), launch.first,
                            GatherPacks<decltype(op), Pack, Scalar, may_be_long, cached>{
                                task, launch.second, task.to.rows_aligned_to(pack_bytes)});
  };
  take_max ? run(MaxOf()) : run(SumOf());
}

}  // namespace hopfuse::detail
