#pragma once

#include "hopfuse/core/search.hpp"
#include "hopfuse/core/workspace.hpp"

namespace hopfuse::detail {

/// The nodes from which a kernel samples: the roots, or the nodes of a later hop.
struct Rows {
  /// Its size is an upper bound if `count` is set.
  VectorRef<const NodeId> nodes;
  NodeId limit = 0;
  /// Null, or a number that an earlier kernel left: there are count * scale - skipped nodes.
  const int* count = nullptr;
  int scale = 1;
  std::int64_t skipped = 0;
  /// Set for the caller's roots, where an id out of range is an error.
  Fault* fault = nullptr;
  /// The caller's number for row 0.
  std::int64_t first_root = 0;
  /// The part of the nodes that this launch covers.
  std::int64_t first = 0;
  std::int64_t length = 0;

  Rows() = default;
  Rows(VectorRef<const NodeId> ids, NodeId node_limit, const int* counted = nullptr)
      : nodes(ids), limit(node_limit), count(counted), length(ids.size) {}

  Rows part(std::int64_t begin, std::int64_t most) const {
    Rows some = *this;
    some.first = begin;
    some.length = min(most, nodes.size - begin);
    return some;
  }

  /// The padded picks of this part.
  Rows children(const NodeId* picks, int fanout) const {
    Rows below({picks, length * fanout}, limit, count);
    if (count != nullptr) below.scale = scale * fanout;
    below.skipped = (skipped + first) * fanout;
    return below;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t end() const {
    if (count == nullptr) return first + length;
    return min(std::int64_t{*count} * scale - skipped, first + length);
  }

  /// no_node if the id is out of range.
  KOKKOS_FORCEINLINE_FUNCTION NodeId node(std::int64_t row) const {
    const NodeId id = nodes[row];
    if (is_below(id, limit)) return id;
    if (fault != nullptr) fault->raise(IdArray::roots, first_root + row, id, limit);
    return no_node;
  }
};

/// Rows whose nodes may carry times.
struct TimedRows : Rows {
  /// Null if none has one.
  VectorRef<const Time> times = {};
  /// So many rows at the start have none: roots without times, which blocks take along.
  std::int64_t untimed = 0;

  KOKKOS_FORCEINLINE_FUNCTION bool has_time(std::int64_t row) const {
    return times.data != nullptr && row >= untimed;
  }

  TimedRows part(std::int64_t begin, std::int64_t most) const {
    return {Rows::part(begin, most), times, untimed};
  }
};

}  // namespace hopfuse::detail
