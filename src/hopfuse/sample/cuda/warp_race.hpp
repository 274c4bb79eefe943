#pragma once
// A race of up to 32 runners, with one in each lane's registers. The nodes that cover the row enter
// together at the start, and wait for their level. It gives the picks of Races with half the
// instructions and no barrier.

#include "hopfuse/core/cuda/block_team.hpp"
#include "hopfuse/sample/race.hpp"

namespace hopfuse::detail {

class WarpRace {
 public:
  /// This lane holds runner j of k. All lanes of the warp must call it; one without a race gives a
  /// row of no candidates, and gets j.
  __device__ __forceinline__ static int position(const WeightTree& tree, const OpenRow& open, int j,
                                                 int k) {
    const WeightedRow row(tree, open);
    const bool racing = open.size > k;
    WarpRace race(j, k);
    std::uint64_t pieces =
        racing ? row.covering_levels(0) | std::uint64_t{row.covering_levels(1)} << 32 : 0;
    for (int skip = j;; skip = k) {
      for (int i = 0; i < skip && pieces != 0; ++i) pieces &= pieces - 1;
      if (!__any_sync(full_warp, pieces != 0)) break;
      const int bit = __ffsll(pieces) - 1;
      race.challenge(pieces != 0 ? row.enter(bit % 32, bit / 32) : Waiting::nobody(), bit % 32);
    }
    int level = 0;
    while (__any_sync(full_warp, race.is_above(level))) ++level;
#pragma unroll 1
    while (--level >= 0) {
      Waiting other = Waiting::nobody();
      if (race.is_above(level)) {
        Runner runner{race.arrival_, static_cast<int>(race.code_ >> level >> 2)};
        other = row.split(level, runner);
        race.code_ = code_of(level, runner.node);
      }
      race.challenge(other, level);
    }
    return racing ? static_cast<int>(race.code_ >> 1) - open.skipped : j;
  }

 private:
  __device__ __forceinline__ WarpRace(int j, int k)
      : first_lane_(threadIdx.x % warp_size - j), j_(j), k_(k) {}

  /// Twice a node's midpoint, which orders nodes of any level, and whose zeros tell the level.
  __device__ __forceinline__ static unsigned code_of(int level, int node) {
    return (2U * node + 1) << level;
  }

  __device__ __forceinline__ bool is_above(int level) const { return code_ << (31 - level) == 0; }

  __device__ __forceinline__ void challenge(const Waiting& node, int level) {
    const double cutoff = __shfl_sync(full_warp, arrival_, first_lane_ + k_ - 1);
    const double arrival = node.may_beat(cutoff) ? node.arrive().arrival : INFINITY;
    const unsigned code = code_of(level, node.node);
    unsigned left = __ballot_sync(full_warp, arrival <= cutoff && arrival != INFINITY);
    left &= full_warp >> (warp_size - k_) << first_lane_;
#pragma unroll 1
    for (; __any_sync(full_warp, left != 0); left &= left - 1) {
      const int from = __ffs(left) - 1;
      const double fresh = __shfl_sync(full_warp, arrival, from);
      const unsigned fresh_code = __shfl_sync(full_warp, code, from);
      const double ahead = __shfl_up_sync(full_warp, arrival_, 1);
      const unsigned ahead_code = __shfl_up_sync(full_warp, code_, 1);
      const bool passes_me = (left != 0) & finishes_before(fresh, fresh_code, arrival_, code_);
      const bool passes_ahead = (j_ > 0) & finishes_before(fresh, fresh_code, ahead, ahead_code);
      arrival_ = !passes_me ? arrival_ : passes_ahead ? ahead : fresh;
      code_ = !passes_me ? code_ : passes_ahead ? ahead_code : fresh_code;
    }
  }

  int first_lane_;
  int j_;
  int k_;
  double arrival_ = INFINITY;
  unsigned code_ = 1;
};

/// Writes k positions for each of a block's rows, which must be no more than its warps hold at
/// once.
__device__ __forceinline__ void race_in_warps(const WeightTree& tree, const OpenRow* rows,
                                              int count, int k, int* positions) {
  constexpr int warps = gpu_team_size / warp_size;
  const int lane = threadIdx.x % warp_size;
  const int own = small_quotient(lane, k);
  const int j = lane - own * k;
  const int row = own * warps + threadIdx.x / warp_size;
  const bool has_row = row < count && lane - j + k <= warp_size;
  const int position = WarpRace::position(tree, has_row ? rows[row] : OpenRow{}, j, k);
  if (has_row) positions[row * k + j] = position;
}

}  // namespace hopfuse::detail
