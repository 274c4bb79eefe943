#pragma once

#include "hopfuse/core/kokkos.hpp"
#include "hopfuse/core/types.hpp"

namespace hopfuse {

/// Of the lengths of a graph's rows.
struct DegreeStatistics {
  NodeId max_degree = 0;
  NodeId empty_rows = 0;
  /// The sum of squared degrees, which tells how often two picks meet at one node.
  double sum_of_squares = 0;
};

/// Where a graph's rows lie in a larger one that is partitioned over ranks.
struct Origin {
  NodeId node = 0;
  EdgeId edge = 0;
};

namespace detail {

/// A graph as kernels see it. The offsets' width is a run-time choice: no inner loop reads them.
struct Csr {
  const void* offsets = nullptr;
  const NodeId* neighbors = nullptr;
  bool wide_offsets = false;
  NodeId rows = 0;
  NodeId columns = 0;
  EdgeId edges = 0;

  KOKKOS_FORCEINLINE_FUNCTION EdgeId offset(std::int64_t row) const {
    return wide_offsets ? static_cast<const EdgeId*>(offsets)[row]
                        : static_cast<const std::uint32_t*>(offsets)[row];
  }

  KOKKOS_FORCEINLINE_FUNCTION int degree(std::int64_t row) const {
    return static_cast<int>(offset(row + 1) - offset(row));
  }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch_offset(std::int64_t row) const {
    prefetch(static_cast<const char*>(offsets) + row * (wide_offsets ? 8 : 4));
  }
};

}  // namespace detail
}  // namespace hopfuse
