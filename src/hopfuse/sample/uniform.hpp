#pragma once
// Uniform selection, which the fused kernels do themselves.

#include "hopfuse/core/random.hpp"
#include "hopfuse/graph/csr.hpp"
#include "hopfuse/sample/selection.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "hopfuse/core/cuda/block_team.hpp"
#endif

namespace hopfuse::detail {

/// The run of a row's edges that may be picked. Positions count from its start.
struct Candidates {
  EdgeId first;
  RandomStream random;
  int size;
  int picks;
};

/// A row's candidates, and how many of its edges come before them.
struct OpenRow : Candidates {
  int skipped;
};

/// Uniform selection by Floyd's method: pick j proposes a position up to last(j), and takes last(j)
/// itself if an earlier pick holds that position. Every subset is equally likely.
struct UniformDraw {
  bool replace;

  KOKKOS_FORCEINLINE_FUNCTION int picks(int size, int fanout) const {
    if (fanout == all_neighbors) return size;
    return replace && size > 0 ? fanout : min(size, fanout);
  }

  /// Needs nothing from other picks, so all lanes can propose at once.
  KOKKOS_FORCEINLINE_FUNCTION int propose(const Candidates& row, int j) const {
    if (takes_all(row)) return j;
    return static_cast<int>(row.random.below(j, replace ? row.size : last(row, j) + 1));
  }

  /// The position of pick j given the row's proposals, without waiting for the other picks. It
  /// collides if its position was proposed before, or is last(i) of a pick i that collided.
  KOKKOS_FORCEINLINE_FUNCTION int settle(const Candidates& row, int j, const int* proposals) const {
    for (int i = may_collide(row) ? j : -1; i >= 0; i = pick_ending_at(row, i, proposals[i])) {
      if (contains(proposals, i, proposals[i])) return last(row, j);
    }
    return proposals[j];
  }

#ifdef KOKKOS_ENABLE_CUDA
  /// The same, where the j lanes before this one hold the row's earlier picks. All lanes of the
  /// warp must call it; those with j past the picks get nothing of use.
  __device__ __forceinline__ int pick_in_warp(const Candidates& row, int j) const {
    const int proposal = propose(row, j);
    const bool at_risk = j < row.picks && may_collide(row);
    if (!__any_sync(full_warp, at_risk)) return proposal;
    const unsigned first_lane = threadIdx.x % warp_size - j;
    const unsigned alike = __match_any_sync(full_warp, proposal) >> first_lane;
    bool collides = at_risk && (alike & ((1U << j) - 1)) != 0;
    const int followed = at_risk ? pick_ending_at(row, j, proposal) : -1;
    for (unsigned known = 0, now; (now = __ballot_sync(full_warp, collides)) != known;
         known = now) {
      collides = collides || (followed >= 0 && (now >> (first_lane + followed) & 1U) != 0);
    }
    return collides ? last(row, j) : proposal;
  }
#endif

  /// The same positions as settle() gives, for all picks on one thread.
  KOKKOS_FORCEINLINE_FUNCTION void draw(const Candidates& row, int* positions) const {
    for (int j = 0; j < row.picks; ++j) positions[j] = propose(row, j);
    if (!may_collide(row)) return;
    if (row.size <= 64) return settle_short_row(row, positions);
    // One bit for each proposal, or for several in a long row, where a set bit needs a search. Bits
    // for the picks themselves would make each step wait for the one before.
    std::uint64_t proposed[max_fanout / 2];
    int words = 8;
    while (words < row.picks / 2) words *= 2;
    for (int w = 0; w < 8; ++w) proposed[w] = 0;
    for (int w = 8; w < words; ++w) proposed[w] = 0;
    const bool exact = row.size <= 64 * words;
    for (int j = 0; j < row.picks; ++j) {
      const int proposal = positions[j];
      std::uint64_t& word = proposed[(proposal >> 6) & (words - 1)];
      bool collides = (word >> (proposal & 63) & 1U) != 0;
      word |= std::uint64_t{1} << (proposal & 63);
      if (!exact && collides) collides = contains(positions, j, proposal);
      const int followed = pick_ending_at(row, j, proposal);
      collides |= (followed >= 0) & (positions[max(followed, 0)] == proposal);
      positions[j] = proposal + ((last(row, j) - proposal) & -static_cast<int>(collides));
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static void settle_short_row(const Candidates& row, int* positions) {
    std::uint64_t held = 0;
    for (int j = 0; j < row.picks; ++j) {
      const auto collides = static_cast<int>(held >> positions[j] & 1U);
      positions[j] += (last(row, j) - positions[j]) & -collides;
      held |= std::uint64_t{1} << positions[j];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION bool takes_all(const Candidates& row) const {
    return !replace && row.picks == row.size;
  }

  KOKKOS_FORCEINLINE_FUNCTION static int last(const Candidates& row, int j) {
    return row.size - row.picks + j;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool may_collide(const Candidates& row) const {
    return !replace && row.picks < row.size;
  }

  /// The pick before j whose last() is the position, or a negative number.
  KOKKOS_FORCEINLINE_FUNCTION static int pick_ending_at(const Candidates& row, int j,
                                                        int position) {
    const int i = position - last(row, 0);
    return i < j ? i : -1;
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool contains(const int* values, int count, int value) {
    int found = 0;
    for (int i = 0; i < count; ++i) found |= static_cast<int>(values[i] == value);
    return found != 0;
  }
};

/// Every edge of a row is a candidate. A draw depends on nothing but (seed, hop, node).
struct UniformRule {
  Csr graph;
  Seed seed;
  UniformDraw draw;
  /// The id of row 0.
  NodeId first_node;

  KOKKOS_FORCEINLINE_FUNCTION RandomStream stream(int hop) const {
    return RandomStream(seed.value()).fork(hop);
  }

  KOKKOS_FORCEINLINE_FUNCTION Candidates open(RandomStream hop, NodeId node, int fanout) const {
    const EdgeId first = graph.offset(node);
    const auto size = static_cast<int>(graph.offset(node + std::int64_t{1}) - first);
    return {first, hop.fork(first_node + node), size, draw.picks(size, fanout)};
  }
};

}  // namespace hopfuse::detail
