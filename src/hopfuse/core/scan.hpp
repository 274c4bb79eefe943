#pragma once
// A prefix sum whose length and total stay on the device. A Kokkos scan would synchronise, so one
// launch sums each segment of the items and a second places them.

#include "hopfuse/core/launcher.hpp"
#include "hopfuse/core/workspace.hpp"

namespace hopfuse::detail {

inline constexpr int max_scan_segments = 1024;

inline std::int64_t* take_scan_scratch(Arena& arena) {
  return arena.take<std::int64_t>(max_scan_segments);
}

/// Items has size(); count(i), which is called once for each item; counted(i), which repeats what
/// that gave; place(i, sum before, own count); and finish(total).
template <class Exec, class Items>
struct Scan {
  struct Count {};
  struct Place {};
  template <class Phase>
  using Policy = Kokkos::TeamPolicy<Exec, LightWeight, Phase>;
  using Member = typename Kokkos::TeamPolicy<Exec>::member_type;
  static constexpr int team_size = is_host<Exec> ? 1 : 256;

  Items items;
  std::int64_t* segment_sums;

  KOKKOS_INLINE_FUNCTION void operator()(Count /*phase*/, const Member& member) const {
    const Items own = items;
    const ItemRange range(own.size(), member.league_rank(), member.league_size());
    std::int64_t total = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(member, range.size),
        [&](int i, std::int64_t& sum) { sum += own.count(range.begin + i); }, total);
    if (member.team_rank() == 0) segment_sums[member.league_rank()] = total;
  }

  KOKKOS_INLINE_FUNCTION void operator()(Place /*phase*/, const Member& member) const {
    const Items own = items;
    const int segment = member.league_rank();
    const ItemRange range(own.size(), segment, member.league_size());
    std::int64_t earlier = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(member, segment),
        [&](int s, std::int64_t& sum) { sum += segment_sums[s]; }, earlier);
    // Unsigned, so that a total past the limit wraps, and only finish() sees it.
    const auto visit = [&](int i, unsigned& before, bool final) {
      const int count = own.counted(range.begin + i);
      if (final) own.place(range.begin + i, static_cast<int>(earlier + before), count);
      before += count;
    };
    if constexpr (is_host<Exec>) {
      unsigned before = 0;
      for (int i = 0; i < range.size; ++i) visit(i, before, true);
    } else {
      Kokkos::parallel_scan(Kokkos::TeamThreadRange(member, range.size), visit);
    }
    if (segment == member.league_size() - 1 && member.team_rank() == 0) {
      own.finish(earlier + segment_sums[segment]);
    }
  }
};

template <class Exec, class Items>
void scan(const char* label, const Launcher<Exec>& launcher, std::int64_t most_items,
          std::int64_t* scratch, const Items& items) {
  using Kernel = Scan<Exec, Items>;
  const int most =
      is_host<Exec> ? min(launcher.machine.processors, max_scan_segments) : max_scan_segments;
  const auto segments = static_cast<int>(
      min<std::int64_t>(most_items / (is_host<Exec> ? 4096 : Kernel::team_size) + 1, most));
  const Kernel kernel{items, scratch};
  const auto run = [&](auto phase) {
    using Policy = typename Kernel::template Policy<decltype(phase)>;
    Kokkos::parallel_for(label, Policy(launcher.exec, segments, Kernel::team_size), kernel);
  };
  run(typename Kernel::Count());
  run(typename Kernel::Place());
}

}  // namespace hopfuse::detail
