#pragma once
// How a block's threads divide its rows, the columns of its tile, and each row's list.

#include "hopfuse/aggregate/plan.hpp"
#include "hopfuse/aggregate/reduce_list.hpp"
#include "hopfuse/sample/for_each_list.hpp"

namespace hopfuse::detail {

inline constexpr int pack_bytes = 16;

/// Adjacent columns that are read with one 16-byte load. The last pack of a row may reach into the
/// row's padding, whose values go nowhere.
template <class Scalar>
struct AlignedPack {
  using Real = RealOf<Scalar>;
  static constexpr int size = pack_bytes / sizeof(Scalar);
  static constexpr bool is_aligned = true;
  struct Loaded {
    unsigned words[4];
    __device__ __forceinline__ Real operator[](int i) const {
      if constexpr (std::is_same_v<Scalar, BFloat16>) {
        return __uint_as_float(i % 2 == 0 ? words[i / 2] << 16 : words[i / 2] & 0xFFFF0000U);
      } else if constexpr (std::is_same_v<Scalar, float>) {
        return __uint_as_float(words[i]);
      } else {
        return __hiloint2double(words[2 * i + 1], words[2 * i]);
      }
    }
  };

  int first;
  int end;

  __device__ __forceinline__ AlignedPack(int begin, int row_end, int lane, int /*lanes*/)
      : first(begin + lane * size), end(row_end) {}

  __device__ __forceinline__ int column(int i) const { return first + i; }
  __device__ __forceinline__ bool is_whole() const { return first + size <= end; }

  template <class T>
  __device__ __forceinline__ T* address(const MatrixRef<T>& matrix, NodeId row) const {
    // A 32-bit pitch makes this one multiply-add.
    const auto pitch = static_cast<unsigned>(matrix.row_stride * sizeof(T));
    return reinterpret_cast<T*>(reinterpret_cast<std::uintptr_t>(matrix.data + first) +
                                std::uint64_t{static_cast<unsigned>(row)} * pitch);
  }

  __device__ __forceinline__ Loaded load(const MatrixRef<const Scalar>& matrix, NodeId row) const {
    const uint4 words = __ldg(reinterpret_cast<const uint4*>(address(matrix, row)));
    return {{words.x, words.y, words.z, words.w}};
  }

  template <class T>
  static bool suits(const MatrixRef<T>& matrix) {
    return matrix.rows_aligned_to(pack_bytes) && matrix.row_stride * sizeof(T) <= UINT32_MAX &&
           matrix.row_stride >= matrix.columns;
  }
};

template <class Scalar>
using UnalignedPack = SpreadPack<Scalar, sizeof(Scalar) == 8 ? 2 : 4>;

/// A strided View may end with its last element, without the last row's padding.
template <class Scalar>
bool can_load_packs(const MatrixRef<const Scalar>& matrix) {
  if (!AlignedPack<Scalar>::suits(matrix)) return false;
  const std::int64_t padded = round_up<std::int64_t>(matrix.columns, AlignedPack<Scalar>::size);
  if (padded == matrix.columns || matrix.rows == 0) return true;
  const Scalar* const last_row = matrix.row(matrix.rows - 1);
  return allocation_reaches(last_row, last_row + padded);
}

/// A thread that `collects` adds the totals of the next `parts` - 1 threads that are `step` apart.
/// The whole block must call it.
template <class Op, class Real, int N>
__device__ __forceinline__ void merge_through_scratch(const BlockTeam& team,
                                                      Partial<Op, Real, N>& total, bool collects,
                                                      int parts, int step) {
  __shared__ Real values[N][gpu_team_size];
  __shared__ int present[gpu_team_size];
#pragma unroll
  for (int i = 0; i < N; ++i) values[i][threadIdx.x] = total.values[i];
  present[threadIdx.x] = total.present;
  team.barrier();
  if (collects) {
#pragma unroll 2
    for (int part = 1; part < parts; ++part) {
      const int thread = threadIdx.x + part * step;
#pragma unroll
      for (int i = 0; i < N; ++i) total.values[i] = Op::add(total.values[i], values[i][thread]);
      total.present += present[thread];
    }
  }
  team.barrier();
}

/// `aligned` tells whether the destination's rows suit 16-byte stores.
template <class Pack, class Op, class Real>
__device__ __forceinline__ void store_pack(const Destination<Real>& to, bool aligned,
                                           const Pack& pack, const Finish<Real>& finish,
                                           const Partial<Op, Real, Pack::size>& total) {
  if constexpr (Pack::is_aligned) {
    if (aligned && pack.is_whole()) {
      Real results[Pack::size];
      uint4 words[sizeof results / pack_bytes];
      auto* const out = reinterpret_cast<uint4*>(to.row + pack.first);
#pragma unroll
      for (int w = 0; w < sizeof results / pack_bytes; ++w)
        words[w] = to.adds ? __ldcs(out + w) : uint4{};
      memcpy(results, words, sizeof results);
#pragma unroll
      for (int i = 0; i < Pack::size; ++i) results[i] += to.scale * finish(total.values[i]);
      memcpy(words, results, sizeof results);
#pragma unroll
      for (int w = 0; w < sizeof results / pack_bytes; ++w) __stcs(out + w, words[w]);
      return;
    }
  }
#pragma unroll
  for (int i = 0; i < Pack::size; ++i) {
    if (pack.column(i) < pack.end) to.put(pack.column(i), finish(total.values[i]));
  }
}

/// A block's threads form groups of `lanes`, which lie along a row's packs. `parts` groups share
/// each list, and `rows` lists are read at once. Every row is cut alike, so equal roots get equal
/// sums.
struct Tiling {
  int lanes;
  int parts;
  int rows;
  int tile_columns;
};

/// One thread's work in one round.
template <class Pack>
struct Share {
  bool active;
  int row;
  Pack pack;
  int part;

  /// This part's run of a list's leaves.
  __device__ __forceinline__ Span span(const Tiling& tiling, int size) const {
    if (tiling.parts == 1) return {0, size};
    const auto length = ceil_div<unsigned>(max(size, 0), tiling.parts);
    const unsigned begin = min<unsigned>(part * length, max(size, 0));
    return {static_cast<int>(begin), min<int>(length, size - begin)};
  }
};

/// Calls body(share) in every thread of the block, once for each round.
template <class Pack, class Body>
__device__ __forceinline__ void for_each_share(const Tiling& tiling, int row_count, int columns,
                                               const Body& body) {
  const int group = small_quotient(threadIdx.x, tiling.lanes);
  const int lane = threadIdx.x - group * tiling.lanes;
  const int own_row = small_quotient(group, tiling.parts);
  const int part = group - own_row * tiling.parts;
  const int tile_begin = blockIdx.y * tiling.tile_columns;
  const int tile_end = min(tile_begin + tiling.tile_columns, columns);
#pragma unroll 1
  for (int first_row = 0; first_row < row_count; first_row += tiling.rows) {
    const int row = first_row + own_row;
#pragma unroll 1
    for (int begin = tile_begin; begin < tile_end; begin += tiling.lanes * Pack::size) {
      const Pack pack(begin, tile_end, lane, tiling.lanes);
      body(Share<Pack>{own_row < tiling.rows && row < row_count && pack.first < tile_end, row, pack,
                       part});
    }
  }
}

inline int power_of_two_from(int least) {
  int power = 1;
  while (power < least) power *= 2;
  return power;
}

/// The launch of a warp-level gather or scatter.
template <class Pack, class Scalar>
std::pair<LaunchShape, Tiling> tile_rows(const Machine& machine, const Stage& stage,
                                         std::int64_t rows, std::int64_t columns) {
  const int packs = ceil_div(static_cast<int>(columns), Pack::size);
  const auto leaves = static_cast<int>(min<std::int64_t>(stage.hops.leaves(), max_fanout));
  int tile_packs = packs;
  if (stage.tile_bytes > 0) {
    tile_packs = min<int>(packs, stage.tile_bytes / (Pack::size * sizeof(Scalar)));
  } else {
    // Too few rows to fill the GPU are cut into tiles that each draw the same samples.
    const std::int64_t spare =
        machine.processors * gpu_teams_per_processor / max<std::int64_t>(rows, 1);
    if (spare > 1) tile_packs = min(packs, round_up<int>(ceil_div<std::int64_t>(packs, spare), 8));
  }
  const int lanes = min(power_of_two_from(tile_packs), warp_size);
  const int groups = gpu_team_size / lanes;
  const int tiles = ceil_div(packs, tile_packs);

  // A block takes enough rows to keep its threads busy for a few batches, if there are that many.
  const int part_length = stage.whole_rows ? tuning::whole_row_part : tuning::sampled_part;
  const int at_once = max(groups / ceil_div(leaves, part_length), 1);
  const bool drawn = !stage.whole_rows && stage.stored_rows == 0;
  const int turns = max((drawn ? tuning::drawn_leaves_per_block : tuning::stored_leaves_per_block) /
                            (at_once * leaves),
                        1);
  std::int64_t wanted = at_once;
  if (!stage.whole_rows) {
    wanted = min<std::int64_t>(
        at_once * turns, max_scratch_bytes / ForestLayout(stage.hops, 1, sizeof(double)).bytes);
  }
  LaunchShape shape = share_rows(machine, rows, wanted);
  if (shape.rows_per_team > at_once)
    shape = share_rows(machine, rows, shape.rows_per_team / at_once * at_once);
  shape.tiles = tiles;
  const int rows_at_once = min(at_once, shape.rows_per_team);
  const int most_parts =
      stage.whole_rows ? warp_size : min(ceil_div(leaves, tuning::shortest_part), warp_size);
  return {shape,
          {lanes, min(groups / rows_at_once, most_parts), rows_at_once, tile_packs * Pack::size}};
}

}  // namespace hopfuse::detail
