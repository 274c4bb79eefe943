#pragma once

#include "hopfuse/core/search.hpp"
#include "hopfuse/core/workspace.hpp"

namespace hopfuse::detail {

/// The nodes from which a kernel samples: the roots, or the distinct nodes of a later hop.
struct Rows {
  /// Its size is an upper bound if `count` is set.
  VectorRef<const NodeId> nodes;
  /// Null, or the number of nodes as an earlier kernel left it.
  const int* count = nullptr;
  NodeId limit = 0;
  /// Set for the caller's roots, where an id out of range is an error.
  Fault* fault = nullptr;
  /// The part of the nodes that this launch covers.
  std::int64_t first = 0;
  std::int64_t length = 0;

  Rows part(std::int64_t begin, std::int64_t most) const {
    return {nodes, count, limit, fault, begin, min(most, nodes.size - begin)};
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t end() const {
    return count != nullptr ? min<std::int64_t>(*count, first + length) : first + length;
  }

  /// no_node if the id is out of range.
  KOKKOS_FORCEINLINE_FUNCTION NodeId node(std::int64_t row) const {
    const NodeId id = nodes[row];
    if (is_below(id, limit)) return id;
    if (fault != nullptr) fault->raise(IdArray::roots, row, id, limit);
    return no_node;
  }
};

inline Rows rows_of(VectorRef<const NodeId> nodes, NodeId limit, Fault* fault = nullptr,
                    const int* count = nullptr) {
  return {nodes, count, limit, fault, 0, nodes.size};
}

}  // namespace hopfuse::detail
