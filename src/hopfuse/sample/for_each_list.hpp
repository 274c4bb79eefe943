#pragma once
// Runs a consumer on a source's pick lists, a few rows to a team.

#include "hopfuse/core/launcher.hpp"
#include "hopfuse/sample/forest.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "hopfuse/sample/cuda/warp_draw.hpp"
#endif

namespace hopfuse::detail {

/// How a launch divides its rows and columns.
struct LaunchShape {
  int rows_per_team = 1;
  /// Teams loop over the rows, so this may be an estimate.
  std::int64_t teams = 1;
  /// Only the warp-level path cuts rows into tiles of columns.
  int tiles = 1;
};

inline constexpr int max_rows_per_team = 128;

/// Gives a team the rows that it wants, unless that would leave processors idle.
inline LaunchShape share_rows(const Machine& machine, std::int64_t rows, std::int64_t wanted) {
  const std::int64_t to_spread =
      rows / (machine.processors * (machine.is_gpu ? gpu_teams_per_processor : 4));
  LaunchShape shape;
  shape.rows_per_team = static_cast<int>(
      max<std::int64_t>(min<std::int64_t>(min(wanted, to_spread), max_rows_per_team), 1));
  shape.teams = min<std::int64_t>(
      ceil_div<std::int64_t>(max<std::int64_t>(rows, 1), shape.rows_per_team), 1 << 24);
  return shape;
}

/// A team wants enough lists, of up to `leaves` each, to fill its lanes or overlap its cache
/// misses.
inline LaunchShape share_lists(const Machine& machine, std::int64_t rows, std::int64_t leaves) {
  return share_rows(machine, rows, (machine.is_gpu ? 2 * gpu_team_size : 2048) / leaves);
}

/// A team type may overload this with a faster way to the same lists.
template <class Team, class Source>
KOKKOS_FORCEINLINE_FUNCTION auto open_lists(const Team& team, const Source& source, char* scratch,
                                            std::int64_t first_row, int row_count) {
  return source.open(team, scratch, first_row, row_count);
}

/// Calls body(first row, row count) for each of the team's groups of rows.
template <class Team, class Body>
KOKKOS_FORCEINLINE_FUNCTION void for_each_group(const Team& team, const TeamPlace& place,
                                                const Rows& rows, int rows_per_team,
                                                const Body& body) {
  const std::int64_t end = rows.end();
  const std::int64_t step = place.count * rows_per_team;
  for (std::int64_t row = rows.first + place.index * rows_per_team; row < end; row += step) {
    body(row, static_cast<int>(min<std::int64_t>(rows_per_team, end - row)));
    if (row + step < end) team.barrier();
  }
}

/// Calls consumer(team, lists), where lists[i] is the PickList of row lists.first_row + i.
template <class Source, class Consumer>
struct ListKernel {
  Source source;
  Consumer consumer;
  int rows_per_team;
  std::int64_t scratch_bytes;

  ListKernel(const Source& lists, const LaunchShape& shape, const Consumer& use)
      : source(lists),
        consumer(use),
        rows_per_team(shape.rows_per_team),
        scratch_bytes(source.lay_out(rows_per_team)) {}

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const TeamPlace& place) const {
    for_each_group(team, place, source.rows, rows_per_team, [&](std::int64_t row, int count) {
      consumer(team, open_lists(team, source, place.scratch, row, count));
    });
  }
};

template <class Exec, class Source, class Consumer>
void for_each_list(const char* label, const Exec& exec, const Source& source,
                   const LaunchShape& shape, const Consumer& consumer) {
  const ListKernel kernel(source, shape, consumer);
  run_teams(label, exec, shape.teams, kernel.scratch_bytes, kernel);
}

/// For a consumer that is written for any team.
template <class Exec, class Source, class Consumer>
void visit_lists(const char* label, const Launcher<Exec>& launcher, const Source& source,
                 const LaunchShape& shape, const Consumer& consumer) {
  const ListKernel kernel(source, shape, consumer);
  launcher.teams(label, shape.teams, kernel.scratch_bytes, kernel);
}

#ifdef KOKKOS_ENABLE_CUDA
template <class Source, class Consumer>
void for_each_list_in_blocks(const char* label, const Kokkos::Cuda& exec, const Source& source,
                             const LaunchShape& shape, const Consumer& consumer) {
  const ListKernel kernel(source, shape, consumer);
  run_blocks(label, exec, shape.teams, shape.tiles, kernel.scratch_bytes, kernel);
}
#endif

}  // namespace hopfuse::detail
