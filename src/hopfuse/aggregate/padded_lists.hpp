#pragma once

#include "hopfuse/sample/for_each_list.hpp"
#include "hopfuse/sample/stored_lists.hpp"

namespace hopfuse::detail {

/// Turns padded samples into stored lists, a team to a row. The last hop alone tells the whole
/// tree.
template <class Real>
struct LoadPaddedLists {
  struct PaddedTree {
    const Hops& hops;
    Real* scratch;

    KOKKOS_INLINE_FUNCTION int depth() const { return hops.depth; }
    KOKKOS_INLINE_FUNCTION int size(int level) const { return static_cast<int>(hops.width(level)); }
    KOKKOS_INLINE_FUNCTION int first_child(int level, int node) const {
      return node * hops.fanouts[level];
    }
    KOKKOS_INLINE_FUNCTION Real* shares(int level) const {
      Real* start = scratch;
      for (int h = 0; h < level; ++h) start += size(h);
      return start;
    }
  };

  /// From the first of the stored rows on. They may be the stored ids themselves.
  MatrixRef<NodeId> leaves;
  NodeId limit;
  Hops hops;
  StoredLists<Real> stored;
  MatrixRef<Real> shares;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const TeamPlace& place) const {
    const Rows& rows = stored.rows;
    for_each_group(team, place, rows, 1, [&](std::int64_t row, int /*count*/) {
      const std::int64_t index = row - rows.first;
      const auto size = static_cast<int>(leaves.columns);
      NodeId* const ids = stored.ids + stored.start(row);
      const bool good_root = rows.node(row) != no_node;
      team.for_each(size, [&](int j) {
        const NodeId id = leaves(index, j);
        const NodeId kept = ids[j] = good_root && is_below(id, limit) ? id : no_node;
        if (good_root && kept != id) rows.fault->raise(IdArray::samples, row, id, limit);
        if (j == 0) stored.sizes[index] = good_root ? size : PickList<Real>::bad_root;
      });
      if (stored.weights == nullptr) return;
      team.barrier();
      weigh_leaves(team, PaddedTree{hops, shares.row(index)}, ids, true,
                   stored.weights + stored.start(row));
    });
  }
};

}  // namespace hopfuse::detail
