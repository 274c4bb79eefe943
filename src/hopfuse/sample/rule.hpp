#pragma once
// A selection rule narrows each row to its candidates by time, then draws among them, uniformly or
// by weight. A draw depends on nothing but the seed, the hop, the node and the node's time.

#include "hopfuse/graph/weight_tree.hpp"
#include "hopfuse/sample/for_each_list.hpp"
#include "hopfuse/sample/time_filter.hpp"

namespace hopfuse::detail {

struct Rule {
  /// On the edges in the order that the rule needs.
  UniformRule uniform;
  TimeFilter time;
  WeightTree weights;
  /// Null if an edge's id is its position.
  const EdgeId* edge_ids;
  EdgeId first_edge_id;
  const Time* edge_times;
  Fault* fault;

  /// Finds the candidates of up to max_rows_per_team rows. A barrier must follow.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void open(const Team& team, const TimedRows& rows,
                                        std::int64_t first_row, int count, int hop, int fanout,
                                        OpenRow* opened) const {
    const RandomStream stream = uniform.stream(hop);
    if constexpr (Team::is_solo) {
      for (int r = 0; r < count; ++r) {
        uniform.graph.prefetch_offset(max(rows.node(first_row + r), 0));
      }
    }
    team.for_each(count, [&](int r) {
      const NodeId node = rows.node(first_row + r);
      OpenRow row{node == no_node ? Candidates{} : uniform.open(stream, node, fanout), 0};
      if (!Team::is_solo && time.is_set) {
        IntervalSearch search = start_search(rows, first_row + r, row);
        while (!search.done()) search.step();
        narrow(row, search, fanout);
      }
      opened[r] = row;
    });
    if constexpr (Team::is_solo) {
      if (time.is_set) narrow_in_step(rows, first_row, count, fanout, opened);
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION IntervalSearch start_search(const TimedRows& rows, std::int64_t index,
                                                          OpenRow& row) const {
    if (time.window.start() > time.window.end()) fault->report = Fault::reversed_window;
    Interval interval = time.in_window();
    if (rows.has_time(index)) {
      interval = interval.where(time.order, rows.times[index]);
      row.random = row.random.fork(rows.times[index]);
    }
    return {edge_times + row.first, row.size, interval};
  }

  KOKKOS_FORCEINLINE_FUNCTION void narrow(OpenRow& row, const IntervalSearch& search,
                                          int fanout) const {
    row.size = search.end() - search.begin();
    row.picks = uniform.draw.picks(row.size, fanout);
    if (time.latest) row.size = row.picks;
    row.skipped = search.end() - row.size;
    row.first += row.skipped;
  }

  KOKKOS_INLINE_FUNCTION void narrow_in_step(const TimedRows& rows, std::int64_t first_row,
                                             int count, int fanout, OpenRow* opened) const {
    IntervalSearch searches[max_rows_per_team];
    int unfinished[max_rows_per_team];
    int left = 0;
    const auto keep_if_unfinished = [&](int r) {
      searches[r].prefetch_step();
      unfinished[left] = r;
      left += static_cast<int>(!searches[r].done());
    };
    for (int r = 0; r < count; ++r) {
      searches[r] = start_search(rows, first_row + r, opened[r]);
      keep_if_unfinished(r);
    }
    while (left > 0) {
      const int round = left;
      left = 0;
      for (int i = 0; i < round; ++i) {
        searches[unfinished[i]].step();
        keep_if_unfinished(unfinished[i]);
      }
    }
    for (int r = 0; r < count; ++r) narrow(opened[r], searches[r], fanout);
  }
};

}  // namespace hopfuse::detail
