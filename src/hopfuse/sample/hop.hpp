#pragma once
// One hop of any rule, from rows in memory to picks in memory. Arrays that have an entry for each
// row start at the first row of the launch.

#include "hopfuse/core/scan.hpp"
#include "hopfuse/sample/sampler.hpp"

namespace hopfuse::detail {

struct Hop {
  TimedRows rows;
  int index;
  int fanout;
  /// Only sizes the launches.
  std::int64_t expected_rows;
};

/// Where a hop's picks go. Each may be null.
struct Picks {
  NodeId* nodes = nullptr;
  /// The times that the nodes take into the next hop.
  Time* node_times = nullptr;
  EdgeId* edges = nullptr;
  Time* edge_times = nullptr;
  /// What each node is looked up in before it is written.
  const NodeId* slots = nullptr;
  /// For each row, its number of picks or PickList::bad_root.
  int* sizes = nullptr;
};

/// What draws need beyond a team's own scratch memory: nothing, but for large weighted fanouts.
std::int64_t spill_bytes(const Machine& machine, const Request& request);

/// A hop whose picks lie without gaps, counted but not yet drawn.
struct CountedHop {
  OpenRow* opened = nullptr;
  /// Where each row's picks start, and then their total.
  int* starts = nullptr;
  /// The total again, or max_nodes if it is more.
  int* total = nullptr;

  static CountedHop take(Arena& arena, std::int64_t rows) {
    return {arena.take<OpenRow>(rows), arena.take<int>(rows + 1), arena.take<int>(1)};
  }
};

template <class Exec>
void open_rows(const Sampler<Exec>& sampler, const Hop& hop, OpenRow* opened);

template <class Exec>
void count_picks(const Sampler<Exec>& sampler, const Hop& hop, const CountedHop& counted,
                 std::int64_t* scan_scratch);

/// Without `counted`, each row has `fanout` places, padded with -1.
template <class Exec>
void draw_picks(const Sampler<Exec>& sampler, const Hop& hop, const Picks& picks, char* spill,
                const CountedHop& counted = {});

}  // namespace hopfuse::detail
