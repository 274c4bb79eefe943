#pragma once
// Checks of a call's arguments, all made before anything is written.

#include "hopfuse/aggregate/call.hpp"
#include "hopfuse/core/search.hpp"
#include "hopfuse/core/workspace.hpp"
#include "hopfuse/sample/samples.hpp"

namespace hopfuse::detail {

template <class T>
void require_shape(const char* name, const MatrixRef<T>& matrix, std::int64_t rows,
                   const char* one_for_each, std::int64_t columns) {
  require(matrix.rows == rows, name, " has ", matrix.rows, " rows, but there are ", rows, " ",
          one_for_each);
  require(matrix.columns == columns, name, " has ", matrix.columns, " columns, but must have ",
          columns);
  require(matrix.data != nullptr || matrix.empty(), name, " is not allocated");
}

template <class A, class B>
void require_apart(const char* output, const MatrixRef<A>& a, const char* other,
                   const MatrixRef<B>& b) {
  require(!overlap(a, b), output, " overlaps ", other);
}

template <class Exec>
void check_call(const Call& call) {
  const Fanouts& fanouts = call.options.fanouts;
  require(fanouts.hops() == 1 || call.graph.rows == call.graph.columns, "the graph is ",
          call.graph.rows, " x ", call.graph.columns, ", but ", fanouts.hops(),
          " hops need a square one");
  require(call.roots.size <= max_nodes, "there are ", call.roots.size, " roots; the limit is ",
          max_nodes);
  require(call.options.seed.readable_on<Exec>(), "the seed's View is in memory that ", Exec::name(),
          " cannot read");
  for (int hop = 0; call.samples && hop < fanouts.hops(); ++hop) {
    const MatrixRef<NodeId>& ids = (*call.samples)[hop];
    constexpr std::array<const char*, max_hops> names{"samples.hops[0]", "samples.hops[1]",
                                                      "samples.hops[2]", "samples.hops[3]"};
    require_shape(names[hop], ids, call.roots.size, "roots", padded_width(fanouts, hop));
    require(ids.empty() || ids.rows == 1 || ids.row_stride == ids.columns, names[hop],
            " must be contiguous, but its rows of ", ids.columns, " are ", ids.row_stride,
            " apart");
  }
  if constexpr (is_host<Exec>) {
    for (std::int64_t i = 0; i < call.roots.size; ++i) {
      if (is_below(call.roots[i], call.graph.rows)) continue;
      fail_id_out_of_range(IdArray::roots, i, call.roots[i], call.graph.rows);
    }
  }
}

}  // namespace hopfuse::detail
