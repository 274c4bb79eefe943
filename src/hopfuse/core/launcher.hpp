#pragma once

#include "hopfuse/core/launch.hpp"
#include "hopfuse/core/machine.hpp"
#include "hopfuse/core/types.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "hopfuse/core/cuda/launch.hpp"
#endif

namespace hopfuse::detail {

/// A team's equal share of consecutive items.
struct ItemRange {
  std::int64_t begin;
  int size;

  KOKKOS_FORCEINLINE_FUNCTION ItemRange(std::int64_t items, std::int64_t team, std::int64_t teams) {
    const std::int64_t share = round_up<std::int64_t>(ceil_div(items, teams), 32);
    begin = min(team * share, items);
    size = static_cast<int>(min(share, items - begin));
  }
};

inline constexpr int max_teams_in_turn = 2048;

/// Calls items(i) for each i below items.size(), which may be known only on the device.
template <class Items>
struct EachItem {
  Items items;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const TeamPlace& place) const {
    // A copy, so that the compiler need not reload its fields after each store.
    const Items own = items;
    const ItemRange range(own.size(), place.index, place.count);
    team.for_each(range.size, [&](int i) { own(range.begin + i); });
  }
};

/// Launches kernels that are written for any team, on the path that a call asked for.
template <class Exec>
struct Launcher {
  const Exec& exec;
  Machine machine;
  /// Whether to take the warp-level path where the backend has one.
  bool warp_level;

  Launcher(const Exec& instance, KernelPath path)
      : exec(instance),
        machine(machine_of(instance)),
        warp_level(!is_host<Exec> && path == KernelPath::fastest) {}

  template <class Body>
  void teams(const char* label, std::int64_t count, std::int64_t scratch_bytes,
             const Body& body) const {
#ifdef KOKKOS_ENABLE_CUDA
    if constexpr (!is_host<Exec>) {
      if (warp_level) return run_blocks(label, exec, count, 1, scratch_bytes, body);
    }
#endif
    run_teams(label, exec, count, scratch_bytes, body);
  }

  /// All teams finish a phase before the next starts. There may be fewer than `count` of them,
  /// and they have no scratch memory.
  template <class... Phases>
  void in_turn(const char* label, std::int64_t count, const Phases&... phases) const {
    count = min<std::int64_t>(count, max_teams_in_turn);
#ifdef KOKKOS_ENABLE_CUDA
    if constexpr (!is_host<Exec>) {
      // A long job gains more from blocks that come and go than it loses to the launches.
      const bool is_short = count < max_teams_in_turn;
      if (warp_level && is_short && run_blocks_in_turn(label, exec, count, phases...)) return;
    }
#endif
    (teams(label, count, 0, phases), ...);
  }

  std::int64_t teams_for(std::int64_t most_items) const {
    // Waking a CPU's other threads takes as long as this many items.
    if (is_host<Exec> && most_items < 16384) return 1;
    const std::int64_t wanted = most_items / (is_host<Exec> ? 4096 : gpu_team_size) + 1;
    return min<std::int64_t>(wanted, machine.processors * (is_host<Exec> ? 4 : 32));
  }

  template <class Items>
  void each(const char* label, std::int64_t most_items, const Items& items) const {
    teams(label, teams_for(most_items), 0, EachItem<Items>{items});
  }
};

}  // namespace hopfuse::detail
