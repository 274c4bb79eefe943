#pragma once
// The few collective steps that shared kernel logic needs, for a Kokkos team. cuda/block_team.hpp
// has the same steps for a CUDA block.

#include "hopfuse/core/kokkos.hpp"

namespace hopfuse::detail {

/// A team of one CPU thread, whose loops are plain loops that a compiler can vectorise.
struct SoloTeam {
  static constexpr bool is_solo = true;

  KOKKOS_FORCEINLINE_FUNCTION void barrier() const {}

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(int count, const Body& body) const {
    for (int i = 0; i < count; ++i) body(i);
  }

  /// Gives every lane the sum of value(i) for i below `count`.
  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t sum(int count, const Value& value) const {
    std::int64_t total = 0;
    for (int i = 0; i < count; ++i) total += value(i);
    return total;
  }

  /// Calls visit(i, the sum of the values before, value(i)).
  template <class Value, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void scan(int count, const Value& value, const Visit& visit) const {
    unsigned before = 0;
    for (int i = 0; i < count; ++i) {
      const int own = value(i);
      visit(i, before, own);
      before += own;
    }
  }

  /// Replaces values[0, count] by the sums of those before. Has a barrier on both sides.
  KOKKOS_FORCEINLINE_FUNCTION void exclusive_scan(int* values, int count) const {
    int sum = 0;
    for (int i = 0; i < count; ++i) {
      const int value = values[i];
      values[i] = sum;
      sum += value;
    }
    values[count] = sum;
  }
};

template <class Member>
struct KokkosTeam {
  static constexpr bool is_solo = false;
  const Member& member;

  KOKKOS_FORCEINLINE_FUNCTION void barrier() const { member.team_barrier(); }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(int count, const Body& body) const {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(member, count), body);
  }

  template <class Value>
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t sum(int count, const Value& value) const {
    std::int64_t total = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(member, count),
        [&](int i, std::int64_t& part) { part += value(i); }, total);
    // Kokkos may still be reading the shared memory that the next sum writes.
    barrier();
    return total;
  }

  template <class Value, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void scan(int count, const Value& value, const Visit& visit) const {
    Kokkos::parallel_scan(Kokkos::TeamThreadRange(member, count),
                          [&](int i, unsigned& before, bool final) {
                            const int own = value(i);
                            if (final) visit(i, before, own);
                            before += own;
                          });
  }

  KOKKOS_INLINE_FUNCTION void exclusive_scan(int* values, int count) const {
    barrier();
    if (member.team_rank() == 0) SoloTeam().exclusive_scan(values, count);
    barrier();
  }

  /// Starts a copy into scratch memory, which finish_fetches() completes for the whole team.
  KOKKOS_FORCEINLINE_FUNCTION void fetch(int* to, const int* from) const { *to = *from; }
  KOKKOS_FORCEINLINE_FUNCTION void finish_fetches() const { barrier(); }
};

/// a / b for 0 <= a < 2^20. On a GPU, a fifth of the instructions of an integer division.
KOKKOS_FORCEINLINE_FUNCTION int small_quotient(int a, int b) {
#ifdef __CUDA_ARCH__
  return static_cast<int>(__fdividef(static_cast<float>(a) + 0.5F, static_cast<float>(b)));
#else
  return a / b;
#endif
}

/// Calls body(row, j) for each j below length(row), which is at most `width`.
template <class Team, class Length, class Body>
KOKKOS_FORCEINLINE_FUNCTION void for_each_in_rows(const Team& team, int rows, int width,
                                                  const Length& length, const Body& body) {
  if constexpr (Team::is_solo) {
    for (int row = 0; row < rows; ++row) team.for_each(length(row), [&](int j) { body(row, j); });
  } else {
    team.for_each(rows * width, [&](int lane) {
      const int row = small_quotient(lane, width);
      const int j = lane - row * width;
      if (j < length(row)) body(row, j);
    });
  }
}

/// Threads in a GPU team or block.
inline constexpr int gpu_team_size = 128;
/// As many as a multiprocessor holds before the gather's registers spill, which costs more than it
/// gains.
inline constexpr int gpu_teams_per_processor = 9;

}  // namespace hopfuse::detail
