#pragma once
// Runs a consumer on a source's pick lists, a few rows to a team, as a portable TeamPolicy functor.

#include "hopfuse/core/machine.hpp"
#include "hopfuse/core/team.hpp"
#include "hopfuse/sample/forest.hpp"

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

template <class Team, class Source, class Body>
KOKKOS_FORCEINLINE_FUNCTION void for_each_group(const Team& team, const Source& source,
                                                int rows_per_team, std::int64_t team_index,
                                                std::int64_t team_count, char* scratch,
                                                const Body& body) {
  const std::int64_t end = source.rows.end();
  for (std::int64_t row = source.rows.first + team_index * rows_per_team; row < end;
       row += team_count * rows_per_team) {
    const auto count = static_cast<int>(min<std::int64_t>(rows_per_team, end - row));
    body(team, open_lists(team, source, scratch, row, count));
    if (row + team_count * rows_per_team < end) team.barrier();
  }
}

template <class Exec, class Source, class Consumer>
struct ForEachList {
  // Kokkos allows CPU teams little scratch memory at level 0.
  static constexpr int scratch_level = is_host<Exec> ? 1 : 0;
  using Schedule =
      Kokkos::Schedule<std::conditional_t<is_host<Exec>, Kokkos::Dynamic, Kokkos::Static>>;
  using Policy = Kokkos::TeamPolicy<Exec, LightWeight, Schedule>;

  Source source;
  Consumer consumer;
  int rows_per_team;
  int scratch_bytes;

  KOKKOS_INLINE_FUNCTION void operator()(const typename Policy::member_type& member) const {
    void* scratch =
        scratch_bytes > 0
            ? member.team_scratch(int{scratch_level}).get_shmem_aligned(scratch_bytes, 8)
            : nullptr;
    for_each_group(make_team<Exec>(member), source, rows_per_team, member.league_rank(),
                   member.league_size(), static_cast<char*>(scratch), consumer);
  }
};

/// Calls consumer(team, lists), where lists[i] is the PickList of row lists.first_row + i.
template <class Exec, class Source, class Consumer>
void for_each_list(const char* label, const Exec& exec, Source source, const LaunchShape& shape,
                   const Consumer& consumer) {
  using Functor = ForEachList<Exec, Source, Consumer>;
  const auto bytes = static_cast<int>(source.lay_out(shape.rows_per_team));
  typename Functor::Policy policy(exec, static_cast<int>(shape.teams),
                                  is_host<Exec> ? 1 : gpu_team_size);
  policy.set_scratch_size(Functor::scratch_level, Kokkos::PerTeam(bytes + 16));
  Kokkos::parallel_for(label, policy, Functor{source, consumer, shape.rows_per_team, bytes});
}

}  // namespace hopfuse::detail
