#pragma once
// The nodes that a hop reaches, as the rows of the next, with their count left on the device. They
// are the distinct ones in order of id or, if nodes carry times, every pick in its order.

#include "hopfuse/core/scan.hpp"
#include "hopfuse/sample/stored_lists.hpp"

namespace hopfuse::detail {

struct Frontier {
  /// For each node of the graph, or each pick: its row, or no_node if it has nothing beneath it.
  NodeId* slots = nullptr;
  NodeId* nodes = nullptr;
  Time* times = nullptr;
  int* count = nullptr;

  Frontier() = default;
  Frontier(Arena& arena, NodeId graph_nodes, std::int64_t capacity, bool timed)
      : slots(arena.take<NodeId>(timed ? capacity : graph_nodes)),
        nodes(arena.take<NodeId>(capacity)),
        times(timed ? arena.take<Time>(capacity) : nullptr),
        count(arena.take<int>(1)) {}
};

struct MarkLeaves {
  NodeId* reached;
  int longest;

  template <class Team, class Lists>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Lists& lists) const {
    for_each_leaf(team, lists, longest, false, [&](std::int64_t /*row*/, const auto& list, int j) {
      if (list.ids[j] != no_node) reached[list.ids[j]] = 1;
    });
  }
};

/// Takes away the number of each row whose list has no leaf, so that its parents leave it out.
struct DropEmptyRows {
  Frontier frontier;

  template <class Team, class Lists>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Lists& lists) const {
    team.for_each(lists.row_count, [&](int index) {
      const auto list = lists[index];
      const auto row = static_cast<NodeId>(lists.first_row + index);
      int j = 0;
      while (j < list.size && list.id(j) == no_node) ++j;
      frontier.slots[frontier.times != nullptr ? row : frontier.nodes[row]] =
          j < list.size ? row : no_node;
    });
  }
};

/// A scan that numbers the nodes that have an edge and are marked in `slots`, or all that have one.
struct NumberFrontier {
  Csr graph;
  Frontier frontier;
  bool all_reached;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const { return graph.rows; }
  KOKKOS_FORCEINLINE_FUNCTION int count(std::int64_t node) const {
    NodeId& slot = frontier.slots[node];
    return slot = (all_reached || slot != 0) && graph.degree(node) > 0;
  }
  KOKKOS_FORCEINLINE_FUNCTION int counted(std::int64_t node) const { return frontier.slots[node]; }
  KOKKOS_FORCEINLINE_FUNCTION void place(std::int64_t node, int before, int kept) const {
    frontier.slots[node] = kept != 0 ? before : no_node;
    if (kept != 0) frontier.nodes[before] = static_cast<NodeId>(node);
  }
  KOKKOS_FORCEINLINE_FUNCTION void finish(std::int64_t total) const {
    *frontier.count = static_cast<int>(total);
  }
};

}  // namespace hopfuse::detail
