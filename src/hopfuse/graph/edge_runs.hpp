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

template <class Exec, class Body>
struct EachEdge {
  Csr csr;
  Body body;

  KOKKOS_INLINE_FUNCTION void operator()(EdgeId run) const {
    EdgeRuns<Exec>{csr}.for_each(run, [&](NodeId row, EdgeId begin, EdgeId end) {
      for (EdgeId e = begin; e < end; ++e) body(row, e);
    });
  }
};

/// Calls body(row, edge) for every edge.
template <class Exec, class Body>
void for_each_edge(const char* label, const Exec& exec, const Csr& csr, const Body& body) {
  parallel_for(label, exec, EdgeRuns<Exec>{csr}.count(), EachEdge<Exec, Body>{csr, body});
}

}  // namespace hopfuse::detail
