#pragma once
// The kernel that draws one hop's picks and writes them. Only hop.cpp, which is compiled without
// fused multiply-adds, may include it.

#include "hopfuse/sample/hop.hpp"
#include "hopfuse/sample/race.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "hopfuse/sample/cuda/warp_race.hpp"
#endif

namespace hopfuse::detail {

enum class Method { take_all, uniform, weighted_independently, race, race_in_warps };

template <Method method>
struct DrawKernel {
  static constexpr int teams_per_processor = method == Method::race ? gpu_teams_per_processor : 12;

  Rule rule;
  Hop hop;
  Picks picks;
  CountedHop counted;
  int tree_levels;
  int rows_per_team;
  /// Null, or the teams' scratch memory.
  char* spill;
  std::int64_t scratch_bytes;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const TeamPlace& place) const {
    if (method == Method::take_all && hop.fanout == all_neighbors) return copy_rows(team, place);
    // Two calls, so that a GPU's compiler knows which memory the usual one works in.
    if (method == Method::race && !Team::is_solo && spill != nullptr) {
      run(team, place, spill + place.index * scratch_bytes);
    } else {
      run(team, place, place.scratch);
    }
  }

 private:
  /// Teams take equal shares of the picks, however long the rows are.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void copy_rows(const Team& team, const TeamPlace& place) const {
    const int* const starts = counted.starts;
    const auto rows = static_cast<int>(hop.rows.end() - hop.rows.first);
    const ItemRange range(starts[rows], place.index, place.count);
    if (range.size == 0) return;
    const auto row_of = [&](int first, int count, std::int64_t pick) {
      return first + partition_point(count, [&](int r) { return starts[first + r + 1] <= pick; });
    };
    int row = row_of(0, rows, range.begin);
    const int first = row;
    const int last = row_of(0, rows, range.begin + range.size - 1);
    team.for_each(range.size, [&](int i) {
      const std::int64_t pick = range.begin + i;
      if (!Team::is_solo) row = row_of(first, last - first, pick);
      for (; starts[row + 1] <= pick; ++row) {
        if (row + 8 <= last) prefetch_edge(counted.opened[row + 8].first);
      }
      put(pick, row, counted.opened[row].first + (pick - starts[row]));
    });
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& team, const TeamPlace& place,
                                       char* scratch) const {
    auto* const rows = reinterpret_cast<OpenRow*>(scratch);
    for_each_group(team, place, hop.rows, rows_per_team, [&](std::int64_t first_row, int count) {
      const std::int64_t first = first_row - hop.rows.first;
      if (counted.opened != nullptr) {
        team.for_each(count, [&](int r) { rows[r] = counted.opened[first + r]; });
      } else {
        rule.open(team, hop.rows, first_row, count, hop.index, hop.fanout, rows);
      }
      team.barrier();
      if (picks.sizes != nullptr) {
        team.for_each(count, [&](int r) {
          const bool bad = hop.rows.node(first_row + r) == no_node;
          picks.sizes[first + r] = bad ? PickList<float>::bad_root : rows[r].picks;
        });
      }
      draw(team, rows, first, count, reinterpret_cast<char*>(rows + rows_per_team));
    });
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void draw(const Team& team, const OpenRow* rows, std::int64_t first,
                                        int count, char* scratch) const {
    const int k = hop.fanout;
    const UniformDraw& uniform = rule.uniform.draw;
    int* const drawn = reinterpret_cast<int*>(scratch);
    const auto propose_all = [&](const auto& propose) {
      for_each_in_rows(
          team, count, k, [&](int r) { return rows[r].picks; },
          [&](int r, int j) { drawn[r * k + j] = propose(rows[r], j); });
      team.barrier();
    };
    const auto as_drawn = [&](int r, int j) { return drawn[r * k + j]; };
    if constexpr (method == Method::race) {
      const Races races(rule.weights, rows, k, scratch);
      races.run(team, count, tree_levels);
      write(team, rows, first, count, [&](int r, int j) { return races.position(r, j); });
    } else if constexpr (method == Method::race_in_warps) {
#ifdef KOKKOS_ENABLE_CUDA
      race_in_warps(rule.weights, rows, count, k, drawn);
#endif
      team.barrier();
      write(team, rows, first, count, as_drawn);
    } else if constexpr (method == Method::weighted_independently) {
      propose_all([&](const OpenRow& row, int j) {
        return WeightedRow(rule.weights, row).draw_independently(j);
      });
      write(team, rows, first, count, as_drawn);
    } else if constexpr (method == Method::take_all) {
      write(team, rows, first, count, [](int /*r*/, int j) { return j; });
    } else if constexpr (Team::is_solo) {
      for (int r = 0; r < count; ++r) uniform.draw(rows[r], drawn + r * k);
      write(team, rows, first, count, as_drawn);
    } else {
      propose_all([&](const OpenRow& row, int j) { return uniform.propose(row, j); });
      write(team, rows, first, count,
            [&](int r, int j) { return uniform.settle(rows[r], j, drawn + r * k); });
    }
  }

  template <class Team, class Position>
  KOKKOS_FORCEINLINE_FUNCTION void write(const Team& team, const OpenRow* rows, std::int64_t first,
                                         int count, const Position& position) const {
    const int k = hop.fanout;
    const int* const starts = counted.starts != nullptr ? counted.starts + first : nullptr;
    const auto start = [&](int r) { return starts != nullptr ? starts[r] : (first + r) * k; };
    const auto edge = [&](int r, int j) { return rows[r].first + position(r, j); };
    if constexpr (Team::is_solo) {
      constexpr int ahead = 6;
      for (int r = -ahead; r < count; ++r) {
        const int next = r + ahead;
        for (int j = 0; next < count && j < min(rows[next].picks, 32); ++j) {
          prefetch_edge(edge(next, j));
        }
        if (r < 0) continue;
        const std::int64_t place = start(r);
        const int size = rows[r].picks;
        for (int j = 0; j < size; ++j) put(place + j, first + r, edge(r, j));
        for (int j = size; starts == nullptr && j < k; ++j) pad(place + j);
      }
    } else {
      for_each_in_rows(
          team, count, k, [&](int r) { return starts != nullptr ? rows[r].picks : k; },
          [&](int r, int j) {
            j < rows[r].picks ? put(start(r) + j, first + r, edge(r, j)) : pad(start(r) + j);
          });
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION bool reads_ids() const {
    return picks.edges != nullptr && rule.edge_ids != nullptr;
  }
  KOKKOS_FORCEINLINE_FUNCTION bool reads_times() const {
    return picks.edge_times != nullptr || (picks.node_times != nullptr && !rule.time.from_root);
  }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch_edge(EdgeId edge) const {
    prefetch(rule.uniform.graph.neighbors + edge);
    if (reads_ids()) prefetch(rule.edge_ids + edge);
    if (reads_times()) prefetch(rule.edge_times + edge);
  }

  // All reads come before any write, which they could not pass.
  KOKKOS_FORCEINLINE_FUNCTION void put(std::int64_t place, std::int64_t row, EdgeId edge) const {
    const NodeId node = rule.uniform.graph.neighbors[edge];
    const EdgeId id = reads_ids() ? rule.edge_ids[edge] : edge;
    const Time time = reads_times() ? rule.edge_times[edge] : 0;
    if (picks.node_times != nullptr) {
      picks.node_times[place] = rule.time.from_root ? hop.rows.times[hop.rows.first + row] : time;
    }
    picks.nodes[place] = picks.slots != nullptr ? picks.slots[node] : node;
    if (picks.edges != nullptr) picks.edges[place] = rule.first_edge_id + id;
    if (picks.edge_times != nullptr) picks.edge_times[place] = time;
  }

  KOKKOS_FORCEINLINE_FUNCTION void pad(std::int64_t place) const {
    picks.nodes[place] = no_node;
    if (picks.node_times != nullptr) picks.node_times[place] = -1;
    if (picks.edges != nullptr) picks.edges[place] = -1;
    if (picks.edge_times != nullptr) picks.edge_times[place] = -1;
  }
};

}  // namespace hopfuse::detail
