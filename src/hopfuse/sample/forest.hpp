#pragma once
// Drawing the sample trees of a few rows into one team's scratch memory.

#include "hopfuse/core/launch.hpp"
#include "hopfuse/sample/pick_list.hpp"
#include "hopfuse/sample/rows.hpp"
#include "hopfuse/sample/uniform.hpp"

namespace hopfuse::detail {

/// Consecutive hops that one kernel draws. No fanout is all_neighbors.
struct Hops {
  int first = 0;
  int depth = 0;
  int fanouts[max_hops] = {};

  /// The most nodes that one row can have at a level. Level 0 is the row itself.
  KOKKOS_INLINE_FUNCTION std::int64_t width(int level) const {
    std::int64_t nodes = 1;
    for (int h = 0; h < level; ++h) nodes *= max(fanouts[h], 1);
    return nodes;
  }
  std::int64_t leaves() const { return width(depth); }
};

/// Where one row's leaves lie among a forest's. The size may be PickList::bad_root.
struct alignas(8) Span {
  int begin;
  int size;
};

/// Where a forest's arrays lie in scratch memory, in bytes.
struct ForestLayout {
  int first_child[max_hops] = {};
  int shares[max_hops] = {};
  int spans = 0;
  int nodes = 0;
  int proposals = 0;
  std::int64_t bytes = 0;

  ForestLayout() = default;

  /// `weight_size` is 0 if the leaves need no weights.
  ForestLayout(const Hops& hops, int rows, std::int64_t weight_size) {
    const auto take = [&](std::int64_t count, std::int64_t size) {
      const auto offset = static_cast<int>(bytes);
      bytes += round_up<std::int64_t>(count * rows * size, 8);
      return offset;
    };
    take(hops.width(hops.depth - 1), sizeof(Candidates));
    for (int level = 0; level < hops.depth; ++level) {
      first_child[level] = take(hops.width(level) + 1, sizeof(int));
      shares[level] = take(hops.width(level), weight_size);
    }
    spans = take(1, sizeof(Span));
    nodes = take(hops.leaves(), sizeof(NodeId));
    // The weights take the place of the proposals.
    proposals = take(hops.leaves(), max<std::int64_t>(sizeof(int), weight_size));
  }
};

/// A source of pick lists that draws them when a team asks.
template <class Real>
struct DrawnLists {
  UniformRule rule;
  Rows rows;
  Hops hops;
  /// Null, or the table row of each node, in which case the lists hold those.
  const NodeId* slots;
  bool weighted;
  ForestLayout layout;

  std::int64_t lay_out(int rows_per_team) {
    layout = ForestLayout(hops, rows_per_team, weighted ? sizeof(Real) : 0);
    return layout.bytes;
  }

  /// The trees level by level, each level compact and in the order of its parents.
  struct Forest {
    const DrawnLists& source;
    char* scratch;
    std::int64_t first_row;
    int row_count;

    template <class T>
    KOKKOS_FORCEINLINE_FUNCTION T* at(int offset) const {
      return reinterpret_cast<T*>(scratch + offset);
    }
    KOKKOS_FORCEINLINE_FUNCTION int depth() const { return source.hops.depth; }
    KOKKOS_FORCEINLINE_FUNCTION int first_child(int level, int node) const {
      return at<int>(source.layout.first_child[level])[node];
    }
    KOKKOS_FORCEINLINE_FUNCTION Real* shares(int level) const {
      return at<Real>(source.layout.shares[level]);
    }
    KOKKOS_FORCEINLINE_FUNCTION int first_descendant(int row, int level) const {
      for (int h = 0; h < level; ++h) row = first_child(h, row);
      return row;
    }
    KOKKOS_FORCEINLINE_FUNCTION int size(int level) const {
      return first_descendant(row_count, level);
    }

    KOKKOS_FORCEINLINE_FUNCTION PickList<Real> operator[](int row) const {
      const Span span = at<Span>(source.layout.spans)[row];
      return {at<NodeId>(source.layout.nodes) + span.begin,
              source.weighted ? at<Real>(source.layout.proposals) + span.begin : nullptr, nullptr,
              span.size};
    }
  };

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Forest open(const Team& team, char* scratch, std::int64_t first_row,
                                          int row_count) const {
    const Forest forest{*this, scratch, first_row, row_count};
    auto* const parents = forest.template at<Candidates>(0);
    auto* const nodes = forest.template at<NodeId>(layout.nodes);
    int count = row_count;
    for (int level = 0; level < hops.depth; ++level) {
      int* const first_child = forest.template at<int>(layout.first_child[level]);
      const RandomStream hop = rule.stream(hops.first + level);
      const int fanout = hops.fanouts[level];
      team.for_each(count, [&](int p) {
        const NodeId node = level == 0 ? rows.node(first_row + p) : nodes[p];
        const Candidates row = node == no_node ? Candidates{} : rule.open(hop, node, fanout);
        parents[p] = row;
        first_child[p] = row.picks;
      });
      team.exclusive_scan(first_child, count);
      if constexpr (Team::is_solo) {
        pick_in_turn(parents, count, first_child, nodes, level + 1 < hops.depth);
      } else {
        pick_at_once(team, parents, count, fanout, first_child, nodes,
                     forest.template at<int>(layout.proposals));
      }
      count = first_child[count];
    }
    team.for_each(row_count, [&](int row) {
      const int begin = forest.first_descendant(row, hops.depth);
      const int size = forest.first_descendant(row + 1, hops.depth) - begin;
      const bool bad = size == 0 && rows.node(first_row + row) == no_node;
      forest.template at<Span>(layout.spans)[row] = {begin, bad ? PickList<Real>::bad_root : size};
    });
    if (slots != nullptr) team.for_each(count, [&](int leaf) { nodes[leaf] = slots[nodes[leaf]]; });
    team.barrier();
    if (weighted) {
      weigh_leaves(team, forest, nodes, slots != nullptr,
                   forest.template at<Real>(layout.proposals));
    }
    return forest;
  }

 private:
  // All positions come before any read of a neighbour, so that the cache misses overlap.
  KOKKOS_FORCEINLINE_FUNCTION void pick_in_turn(const Candidates* parents, int count,
                                                const int* first_child, NodeId* children,
                                                bool will_open) const {
    for (int p = 0; p < count; ++p) {
      const Candidates row = parents[p];
      int* const positions = children + first_child[p];
      rule.draw.draw(row, positions);
      for (int j = 0; j < row.picks; ++j) prefetch(rule.graph.neighbors + row.first + positions[j]);
    }
    for (int p = 0; p < count; ++p) {
      const NodeId* const candidates = rule.graph.neighbors + parents[p].first;
      const int end = first_child[p + 1];
      for (int c = first_child[p]; c < end; ++c) children[c] = candidates[children[c]];
    }
    if (!will_open) return;
    for (int c = 0; c < first_child[count]; ++c) rule.graph.prefetch_offset(children[c]);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void pick_at_once(const Team& team, const Candidates* parents,
                                                int count, int fanout, const int* first_child,
                                                NodeId* children, int* proposals) const {
    const auto for_each_pick = [&](const auto& body) {
      for_each_in_rows(
          team, count, fanout, [&](int p) { return parents[p].picks; },
          [&](int p, int j) { body(parents[p], first_child[p], j); });
    };
    for_each_pick([&](const Candidates& row, int first, int j) {
      proposals[first + j] = rule.draw.propose(row, j);
    });
    team.barrier();
    for_each_pick([&](const Candidates& row, int first, int j) {
      const int position = rule.draw.settle(row, j, proposals + first);
      team.fetch(children + first + j, rule.graph.neighbors + row.first + position);
    });
    team.finish_fetches();
  }
};

}  // namespace hopfuse::detail
