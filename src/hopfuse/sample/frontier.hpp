#pragma once
// The nodes that a hop reaches, as the rows of the next, with their count left on the device. They
// are the distinct ones in order of id or, if nodes carry times, every pick in its order.

#include "hopfuse/core/scan.hpp"
#include "hopfuse/sample/stored_lists.hpp"

namespace hopfuse::detail {

struct Frontier {
  /// For each node that is reached, or each pick: its row, or no_node if it has nothing beneath it.
  NodeId* slots = nullptr;
  NodeId* nodes = nullptr;
  Time* times = nullptr;
  int* count = nullptr;
  /// A byte for each node of the graph, so that passes over all of them take eight at a time.
  std::uint64_t* marks = nullptr;

  Frontier() = default;
  Frontier(Arena& arena, NodeId graph_nodes, std::int64_t capacity, bool timed)
      : slots(arena.take<NodeId>(timed ? capacity : graph_nodes)),
        nodes(arena.take<NodeId>(capacity)),
        times(timed ? arena.take<Time>(capacity) : nullptr),
        count(arena.take<int>(1)),
        marks(timed ? nullptr : arena.take<std::uint64_t>(words_for(graph_nodes))) {}

  KOKKOS_FORCEINLINE_FUNCTION static std::int64_t words_for(std::int64_t graph_nodes) {
    return ceil_div<std::int64_t>(graph_nodes, 8);
  }
  KOKKOS_FORCEINLINE_FUNCTION void set_row(NodeId row, bool has_leaves) const {
    slots[times != nullptr ? row : nodes[row]] = has_leaves ? row : no_node;
  }
};

struct ClearMarks {
  std::uint64_t* marks;
  std::int64_t words;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const { return words; }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t word) const { marks[word] = 0; }
};

struct MarkLeaves {
  unsigned char* reached;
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
      frontier.set_row(row, j < list.size);
    });
  }
};

/// A scan over the words of the marks, which numbers the marked nodes that have an edge.
struct NumberFrontier {
  Csr graph;
  Frontier frontier;
  /// Then the marks need not have been set.
  bool all_reached;
  bool has_empty_rows;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const { return Frontier::words_for(graph.rows); }

  /// Leaves a bit in the word for each node that is kept.
  KOKKOS_FORCEINLINE_FUNCTION int count(std::int64_t word) const {
    const std::uint64_t whole = all_reached ? ~std::uint64_t{0} : frontier.marks[word];
    if (whole == 0) return 0;
    unsigned char marks[8];
    memcpy(marks, &whole, sizeof marks);
    unsigned kept = 0;
    HOPFUSE_UNROLL
    for (int i = 0; i < 8; ++i) {
      const std::int64_t node = 8 * word + i;
      const bool reached = (marks[i] != 0) & (node < graph.rows);
      const bool empty = has_empty_rows && reached && graph.degree(node) == 0;
      if (empty) frontier.slots[node] = no_node;
      kept |= static_cast<unsigned>(reached && !empty) << i;
    }
    frontier.marks[word] = kept;
    return count_bits(kept);
  }
  KOKKOS_FORCEINLINE_FUNCTION int counted(std::int64_t word) const {
    return count_bits(static_cast<unsigned>(frontier.marks[word]));
  }
  KOKKOS_FORCEINLINE_FUNCTION void place(std::int64_t word, int before, int /*own*/) const {
    for (auto left = static_cast<unsigned>(frontier.marks[word]); left != 0;
         left &= left - 1, ++before) {
      const auto node = static_cast<NodeId>(8 * word + highest_bit(left & (0U - left)));
      frontier.slots[node] = before;
      frontier.nodes[before] = node;
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION void finish(std::int64_t total) const {
    *frontier.count = static_cast<int>(total);
  }
};

}  // namespace hopfuse::detail
