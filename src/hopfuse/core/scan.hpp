#pragma once
// A prefix sum whose length and total stay on the device. A Kokkos scan would synchronise, so one
// phase sums each team's segment of the items and a second places them.

#include "hopfuse/core/launcher.hpp"
#include "hopfuse/core/workspace.hpp"

namespace hopfuse::detail {

inline std::int64_t* take_scan_scratch(Arena& arena) {
  return arena.take<std::int64_t>(max_teams_in_turn);
}

/// Items has size(); count(i), which is called once for each item; counted(i), which repeats what
/// that gave; place(i, sum before, own count); and finish(total).
template <class Items>
struct SumSegments {
  Items items;
  std::int64_t* sums;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const TeamPlace& place) const {
    const Items own = items;
    const ItemRange range(own.size(), place.index, place.count);
    const std::int64_t total =
        team.sum(range.size, [&](int i) { return own.count(range.begin + i); });
    team.for_each(1, [&](int /*lane*/) { sums[place.index] = total; });
  }
};

template <class Items>
struct PlaceItems {
  Items items;
  const std::int64_t* sums;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const TeamPlace& place) const {
    const Items own = items;
    const ItemRange range(own.size(), place.index, place.count);
    const bool is_last = place.index + 1 == place.count;
    if (range.size == 0 && !is_last) return;
    const std::int64_t earlier =
        team.sum(static_cast<int>(place.index), [&](int s) { return sums[s]; });
    // A total past the limit wraps, and only finish() sees it.
    team.scan(
        range.size, [&](int i) { return own.counted(range.begin + i); },
        [&](int i, unsigned before, int count) {
          own.place(range.begin + i, static_cast<int>(earlier + before), count);
        });
    if (is_last) team.for_each(1, [&](int /*lane*/) { own.finish(earlier + sums[place.index]); });
  }
};

template <class Exec, class Items>
void scan(const char* label, const Launcher<Exec>& launcher, std::int64_t most_items,
          std::int64_t* scratch, const Items& items) {
  launcher.in_turn(label, launcher.teams_for(most_items), SumSegments<Items>{items, scratch},
                   PlaceItems<Items>{items, scratch});
}

}  // namespace hopfuse::detail
