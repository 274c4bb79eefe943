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
    for_each_share<Pack>(tiling, lists.row_count, static_cast<int>(task.to.columns),
                         [&](const Share<Pack>& share) {
                           PickList<Real> list{};
                           Total total;
                           if (share.active) {
                             list = lists[share.row];
                             const Span span = share.span(tiling, list.size);
                             total = reduce_list<Op, may_be_long>(
                                 list, span.begin, span.begin + span.size, task.from, share.pack);
                           }
                           if (tiling.parts > 1) merge_parts(team, share, total);
                           if (share.active && share.part == 0) {
                             store(lists.first_row + share.row, share.pack,
                                   Finish<Real>(list, total.present, task.average), total);
                           }
                         });
  }

 private:
  __device__ __forceinline__ void merge_parts(const BlockTeam& team, const Share<Pack>& share,
                                              Total& total) const {
    __shared__ Real values[Pack::size][gpu_team_size];
    __shared__ int present[gpu_team_size];
#pragma unroll
    for (int i = 0; i < Pack::size; ++i) values[i][threadIdx.x] = total.values[i];
    present[threadIdx.x] = total.present;
    team.barrier();
    if (share.active && share.part == 0) {
#pragma unroll 2
      for (int part = 1; part < tiling.parts; ++part) {
        const int thread = threadIdx.x + part * tiling.lanes;
#pragma unroll
        for (int i = 0; i < Pack::size; ++i) {
          total.values[i] = Op::add(total.values[i], values[i][thread]);
        }
        total.present += present[thread];
      }
    }
    team.barrier();
  }

  __device__ __forceinline__ void store(std::int64_t row, const Pack& pack,
                                        const Finish<Real>& finish, const Total& total) const {
    Real results[Pack::size];
#pragma unroll
    for (int i = 0; i < Pack::size; ++i) results[i] = finish(total.values[i]);
    if constexpr (std::is_same_v<Pack, AlignedPack<Scalar>>) {
      if (aligned_output && pack.is_whole()) {
        uint4 words[sizeof results / pack_bytes];
        memcpy(words, results, sizeof results);
        auto* const out = reinterpret_cast<uint4*>(task.to.row(row) + pack.first);
#pragma unroll
        for (int w = 0; w < sizeof results / pack_bytes; ++w) __stcs(out + w, words[w]);
        return;
      }
    }
#pragma unroll
    for (int i = 0; i < Pack::size; ++i) {
      if (pack.column(i) < pack.end) task.to(row, pack.column(i)) = results[i];
    }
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

/// A strided View may end with its last element, without the last row's padding.
template <class Scalar>
bool last_pack_exists(const MatrixRef<const Scalar>& matrix) {
  const std::int64_t padded = round_up<std::int64_t>(matrix.columns, AlignedPack<Scalar>::size);
  if (padded == matrix.columns || matrix.rows == 0) return true;
  const Scalar* const last_row = matrix.row(matrix.rows - 1);
  return allocation_reaches(last_row, last_row + padded);
}

template <class Op, class Source, class Scalar>
void gather_in_blocks(const Kokkos::Cuda& exec, const Machine& machine, const Stage& stage,
                      std::int64_t rows, const Source& source, const GatherTask<Scalar>& task) {
  if (AlignedPack<Scalar>::suits(task.from) && last_pack_exists(task.from)) {
    gather_packs<Op, AlignedPack<Scalar>>(exec, machine, stage, rows, source, task);
  } else {
    gather_packs<Op, UnalignedPack<Scalar>>(exec, machine, stage, rows, source, task);
  }
}

}  // namespace hopfuse::detail
