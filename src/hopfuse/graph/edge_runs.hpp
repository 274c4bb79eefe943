#pragma once

#include "hopfuse/core/search.hpp"
#include "hopfuse/graph/csr.hpp"

namespace hopfuse::detail {

KOKKOS_FORCEINLINE_FUNCTION NodeId row_of_edge(const Csr& csr, EdgeId edge) {
  return partition_point(csr.rows, [&](NodeId v) { return csr.offset(v + 1) <= edge; });
}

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
    std::int64_t row = row_of_edge(csr, begin);
    for (; begin < last; ++row) {
      const EdgeId end = min(last, csr.offset(row + 1));
      visit(static_cast<NodeId>(row), begin, end);
      begin = end;
    }
  }
};

template <class Exec, class Body>
struct EachEdge {
  /// On a GPU so many threads go through their runs together, so that they read adjacent edges.
  static constexpr int lanes = is_host<Exec> ? 1 : 32;
  static constexpr EdgeId span = lanes * EdgeRuns<Exec>::length;
  Csr csr;
  Body body;

  KOKKOS_INLINE_FUNCTION void operator()(EdgeId item) const {
    const EdgeId begin = item / lanes * span;
    const EdgeId end = min(begin + span, csr.edges);
    NodeId row = row_of_edge(csr, begin);
    EdgeId row_end = csr.offset(row + 1);
    for (EdgeId e = begin + item % lanes; e < end; e += lanes) {
      while (row_end <= e) row_end = csr.offset(++row + 1);
      body(row, e);
    }
  }
};

/// Calls body(row, edge) for every edge.
template <class Exec, class Body>
void for_each_edge(const char* label, const Exec& exec, const Csr& csr, const Body& body) {
  using Kernel = EachEdge<Exec, Body>;
  parallel_for(label, exec, ceil_div(csr.edges, Kernel::span) * Kernel::lanes, Kernel{csr, body});
}

}  // namespace hopfuse::detail
