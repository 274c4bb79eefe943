#pragma once

#include "hopfuse/core/search.hpp"
#include "hopfuse/graph/csr.hpp"

namespace hopfuse::detail {

/// The edges in runs of equal length, which balances a loop over them whatever the degrees.
template <class Exec>
struct EdgeRuns {
  static constexpr EdgeId length = is_host<Exec> ? 4096 : 8;
  const Csr& csr;

  EdgeId count() const { return ceil_div(csr.edges, length); }

  /// Calls visit(row, begin, end) for each row's share of the run.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(EdgeId run, const Visit& visit) const {
    EdgeId begin = run * length;
    const EdgeId last = min(begin + length, csr.edges);
    std::int64_t row =
        partition_point(csr.rows, [&](std::int64_t v) { return csr.offset(v + 1) <= begin; });
    for (; begin < last; ++row) {
      const EdgeId end = min(last, csr.offset(row + 1));
      visit(static_cast<NodeId>(row), begin, end);
      begin = end;
    }
  }
};

}  // namespace hopfuse::detail
