#pragma once

#include "hopfuse/core/kokkos.hpp"
#include "hopfuse/core/types.hpp"

namespace hopfuse::detail {

/// A sum tree over each row's weights. Node i of level l is the row's edges [i 2^l, (i + 1) 2^l),
/// and exists if all of those do. Sums only add, in an order that depends on the row alone.
///
/// Every third level is stored, as a tier, so that three steps down read one cache line.
struct WeightTree {
  static constexpr int tier_levels = 3;

  double* sums = nullptr;
  /// At least 8/7 of the edges, so that tier t can start where 1/8^t of it is left.
  EdgeId room = 0;

  static EdgeId room_for(EdgeId edges) { return edges + edges / 7 + 1; }
  /// With the two spare places that each tier has against rounding.
  static EdgeId size_for(EdgeId edges) { return room_for(edges) + 32; }

  /// The stored nodes of the row whose edges start at `row`.
  KOKKOS_FORCEINLINE_FUNCTION double* tier(int t, EdgeId row) const {
    return sums + (room - (room >> tier_levels * t) + 2 * t + (row >> tier_levels * t));
  }

  KOKKOS_FORCEINLINE_FUNCTION double sum(EdgeId row, int level, int node) const {
    const int above = level % tier_levels;
    const double* const parts = tier(level / tier_levels, row) + (node << above);
#ifdef __CUDA_ARCH__
    // The same sums without a branch, so that all loads are in flight together.
    const auto part = [&](int i) { return i >> above == 0 ? parts[i] : 0; };
    return (parts[0] + part(1)) + (part(2) + part(3));
#else
    if (above == 0) return parts[0];
    if (above == 1) return parts[0] + parts[1];
    return (parts[0] + parts[1]) + (parts[2] + parts[3]);
#endif
  }

  /// Asks for what lies beneath a node, if that is in another tier.
  KOKKOS_FORCEINLINE_FUNCTION void prefetch_beneath(EdgeId row, int level, int node) const {
    if (level == 0 || level % tier_levels != 0) return;
    const double* const parts = tier(level / tier_levels - 1, row) + (node << tier_levels);
    prefetch(parts);
    prefetch(parts + (1 << tier_levels) - 1);
  }
};

}  // namespace hopfuse::detail
