#pragma once
// The distinct nodes that a hop reaches, numbered in order of id, with their count left on the
// device.

#include "hopfuse/core/team.hpp"
#include "hopfuse/sample/stored_lists.hpp"

namespace hopfuse::detail {

struct Frontier {
  static constexpr int max_segments = 1024;

  /// For each node of the graph: first whether it was reached, then its number or no_node.
  NodeId* slots = nullptr;
  NodeId* nodes = nullptr;
  int* count = nullptr;
  int* segment_counts = nullptr;

  Frontier() = default;
  Frontier(Arena& arena, NodeId graph_nodes, std::int64_t capacity)
      : slots(arena.take<NodeId>(graph_nodes)),
        nodes(arena.take<NodeId>(capacity)),
        count(arena.take<int>(1)),
        segment_counts(arena.take<int>(max_segments)) {}
};

struct MarkLeaves {
  NodeId* reached;
  int longest;

  template <class Team, class Lists>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Lists& lists) const {
    for_each_leaf(team, lists, longest, false,
                  [&](std::int64_t /*row*/, const auto& list, int j) { reached[list.ids[j]] = 1; });
  }
};

/// Takes away the number of each row whose list has no leaf, so that its parents leave it out.
struct DropEmptyRows {
  Frontier frontier;

  template <class Team, class Lists>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Lists& lists) const {
    team.for_each(lists.row_count, [&](int row) {
      const auto list = lists[row];
      int j = 0;
      while (j < list.size && list.id(j) == no_node) ++j;
      if (j == list.size) frontier.slots[frontier.nodes[lists.first_row + row]] = no_node;
    });
  }
};

/// Numbers the marked nodes, or all nodes, that have a candidate edge. A Kokkos scan would
/// synchronise, so one launch counts each segment of the nodes and a second numbers them.
template <class Exec>
struct NumberFrontier {
  struct Count {};
  struct Number {};
  template <class Phase>
  using Policy = Kokkos::TeamPolicy<Exec, LightWeight, Phase>;
  using Member = typename Kokkos::TeamPolicy<Exec>::member_type;

  Rule rule;
  Frontier frontier;
  bool all_reached;
  int segment_length;

  static void run(const Exec& exec, const Rule& rule, const Frontier& frontier, bool all_reached) {
    const int team_size = is_host<Exec> ? 1 : 256;
    const auto length = static_cast<int>(
        round_up<std::int64_t>(ceil_div<std::int64_t>(rule.graph.rows, Frontier::max_segments),
                               is_host<Exec> ? 4096 : team_size));
    const auto segments = static_cast<int>(ceil_div<std::int64_t>(rule.graph.rows, length));
    const NumberFrontier self{rule, frontier, all_reached, length};
    Kokkos::parallel_for("hopfuse::count_frontier", Policy<Count>(exec, segments, team_size), self);
    Kokkos::parallel_for("hopfuse::number_frontier", Policy<Number>(exec, segments, team_size),
                         self);
  }

  KOKKOS_INLINE_FUNCTION void operator()(Count /*phase*/, const Member& member) const {
    const NodeId first = member.league_rank() * segment_length;
    int kept = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(member, min(segment_length, rule.graph.rows - first)),
        [&](int i, int& sum) {
          NodeId& slot = frontier.slots[first + i];
          slot = (all_reached || slot != 0) &&
                 rule.open(RandomStream(0), first + i, all_neighbors).size > 0;
          sum += slot;
        },
        kept);
    if (member.team_rank() == 0) frontier.segment_counts[member.league_rank()] = kept;
  }

  KOKKOS_INLINE_FUNCTION void operator()(Number /*phase*/, const Member& member) const {
    const int segment = member.league_rank();
    const NodeId first = segment * segment_length;
    int earlier = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(member, segment),
        [&](int s, int& sum) { sum += frontier.segment_counts[s]; }, earlier);
    Kokkos::parallel_scan(
        Kokkos::TeamThreadRange(member, min(segment_length, rule.graph.rows - first)),
        [&](int i, int& before, bool final) {
          const int kept = frontier.slots[first + i];
          if (final) frontier.slots[first + i] = kept != 0 ? earlier + before : no_node;
          if (final && kept != 0) frontier.nodes[earlier + before] = first + i;
          before += kept;
        });
    if (segment == member.league_size() - 1 && member.team_rank() == 0) {
      *frontier.count = earlier + frontier.segment_counts[segment];
    }
  }
};

}  // namespace hopfuse::detail
