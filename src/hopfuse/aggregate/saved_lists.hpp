#pragma once

#include "hopfuse/core/team.hpp"
#include "hopfuse/sample/forest.hpp"
#include "hopfuse/sample/stored_lists.hpp"

namespace hopfuse::detail {

/// Turns saved samples into stored lists, a team to a root. The last hop alone tells the whole
/// tree.
template <class Exec, class Real>
struct LoadSavedLists {
  using Policy = Kokkos::TeamPolicy<Exec, LightWeight>;

  struct PaddedTree {
    const Hops& hops;
    Real* scratch;

    KOKKOS_INLINE_FUNCTION int depth() const { return hops.depth; }
    KOKKOS_INLINE_FUNCTION int size(int level) const {
      int nodes = 1;
      for (int h = 0; h < level; ++h) nodes *= hops.fanouts[h];
      return nodes;
    }
    KOKKOS_INLINE_FUNCTION int first_child(int level, int node) const {
      return node * hops.fanouts[level];
    }
    KOKKOS_INLINE_FUNCTION Real* shares(int level) const {
      Real* start = scratch;
      for (int h = 0; h < level; ++h) start += size(h);
      return start;
    }
  };

  MatrixRef<NodeId> leaves;
  NodeId limit;
  Hops hops;
  StoredLists<Real> stored;
  MatrixRef<Real> shares;

  void run(const Exec& exec) const {
    Kokkos::parallel_for(
        "hopfuse::load_samples",
        Policy(exec, static_cast<int>(stored.rows.length), is_host<Exec> ? 1 : gpu_team_size),
        *this);
  }

  KOKKOS_INLINE_FUNCTION void operator()(const typename Policy::member_type& member) const {
    const auto team = make_team<Exec>(member);
    const int index = member.league_rank();
    const std::int64_t row = stored.rows.first + index;
    const auto size = static_cast<int>(leaves.columns);
    NodeId* const ids = stored.ids + stored.start(row);
    const bool good_root = stored.rows.node(row) != no_node;
    team.for_each(size, [&](int j) {
      const NodeId id = leaves(row, j);
      ids[j] = good_root && is_below(id, limit) ? id : no_node;
      if (good_root && ids[j] != id) stored.rows.fault->raise(IdArray::samples, row, id, limit);
      if (j == 0) stored.sizes[index] = size;
    });
    if (stored.weights == nullptr) return;
    team.barrier();
    weigh_leaves(team, PaddedTree{hops, shares.row(index)}, ids, true,
                 stored.weights + stored.start(row));
  }
};

}  // namespace hopfuse::detail
