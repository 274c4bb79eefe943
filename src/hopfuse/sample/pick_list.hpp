#pragma once

#include "hopfuse/core/kokkos.hpp"
#include "hopfuse/core/types.hpp"

namespace hopfuse::detail {

/// The leaves beneath one row, in the order in which they were picked. A nested reduction is a flat
/// one over them: a nested mean weighs each by the counts on its way to the root.
template <class Real>
struct PickList {
  static constexpr int bad_root = -1;

  /// no_node marks a leaf that is left out.
  const NodeId* ids;
  /// Null if all are 1.
  const Real* weights;
  /// Null, or what each id still has to be looked up in.
  const NodeId* slots;
  /// Or bad_root.
  int size;

  KOKKOS_FORCEINLINE_FUNCTION NodeId id(int j) const {
    return slots != nullptr ? slots[ids[j]] : ids[j];
  }

  KOKKOS_FORCEINLINE_FUNCTION Real weight(int j) const {
    return weights != nullptr ? weights[j] : Real{1};
  }

  KOKKOS_FORCEINLINE_FUNCTION int count_present() const {
    int present = 0;
    for (int j = 0; j < size; ++j) present += static_cast<int>(id(j) != no_node);
    return present;
  }
};

/// Gives each leaf its weight in a nested mean, leaving out every node with nothing beneath it.
///
/// A Tree has depth(), size(level), first_child(level, node) for nodes 0 to size(level), and
/// shares(level), which is scratch with one Real for each node.
template <class Team, class Tree, class Real>
KOKKOS_FORCEINLINE_FUNCTION void weigh_leaves(const Team& team, const Tree& tree,
                                              const NodeId* leaves, bool may_miss_leaves,
                                              Real* weights) {
  const int last = tree.depth() - 1;
  for (int level = last; level >= 0; --level) {
    const Real* below = level < last ? tree.shares(level + 1) : nullptr;
    team.for_each(tree.size(level), [&](int node) {
      const int begin = tree.first_child(level, node);
      const int end = tree.first_child(level, node + 1);
      int present = end - begin;
      if (level < last) {
        for (int c = begin; c < end; ++c) present -= static_cast<int>(below[c] == 0);
      } else if (may_miss_leaves) {
        for (int c = begin; c < end; ++c) present -= static_cast<int>(leaves[c] == no_node);
      }
      tree.shares(level)[node] = present > 0 ? 1 / static_cast<Real>(present) : 0;
    });
    team.barrier();
  }
  for (int level = 0; level <= last; ++level) {
    Real* below = level < last ? tree.shares(level + 1) : nullptr;
    team.for_each(tree.size(level), [&](int node) {
      const Real share = tree.shares(level)[node];
      const int begin = tree.first_child(level, node);
      const int end = tree.first_child(level, node + 1);
      if (level < last) {
        for (int c = begin; c < end; ++c) below[c] *= share;
      } else {
        for (int c = begin; c < end; ++c) weights[c] = share;
      }
    });
    team.barrier();
  }
}

}  // namespace hopfuse::detail
