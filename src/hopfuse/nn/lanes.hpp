#pragma once
// Kernels that reduce along each row of a matrix: a CPU thread or a GPU warp for each.

#include <cmath>

#include "hopfuse/core/kokkos.hpp"

namespace hopfuse::nn {

struct OneLane {
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(int count, const Body& body) const {
    for (int i = 0; i < count; ++i) body(i);
  }
  /// In several chains, which a compiler may not make of one sum by itself.
  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION auto sum(int count, const Term& term) const {
    constexpr int chains = 8;
    decltype(term(0)) sums[chains] = {};
    int i = 0;
    for (; i + chains <= count; i += chains) each(chains, [&](int c) { sums[c] += term(i + c); });
    for (; i < count; ++i) sums[0] += term(i);
    for (int c = 1; c < chains; ++c) sums[0] += sums[c];
    return sums[0];
  }
  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION float most(int count, const Term& term) const {
    float largest = -INFINITY;
    each(count, [&](int i) { largest = detail::max(largest, term(i)); });
    return largest;
  }
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void once(const Body& body) const {
    body();
  }
};

/// Item i always goes to the same lane, so one loop may read what an earlier one wrote there.
template <class Member>
struct VectorLanes {
  const Member& member;

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(int count, const Body& body) const {
    Kokkos::parallel_for(Kokkos::ThreadVectorRange(member, count), body);
  }
  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION auto sum(int count, const Term& term) const {
    decltype(term(0)) total = 0;
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(member, count),
        [&](int i, decltype(total)& part) { part += term(i); }, total);
    return total;
  }
  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION float most(int count, const Term& term) const {
    float largest = 0;
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(member, count),
        [&](int i, float& part) { part = detail::max(part, term(i)); },
        Kokkos::Max<float>(largest));
    return largest;
  }
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void once(const Body& body) const {
    Kokkos::single(Kokkos::PerThread(member), body);
  }
};

template <class Exec, class Body>
struct EachRow {
  using Policy = Kokkos::TeamPolicy<Exec, detail::LightWeight>;
  static constexpr int rows_per_team = 4;
  Body body;
  std::int64_t rows;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row) const { body(OneLane(), row); }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const typename Policy::member_type& member) const {
    const std::int64_t row =
        std::int64_t{member.league_rank()} * rows_per_team + member.team_rank();
    if (row < rows) body(VectorLanes<typename Policy::member_type>{member}, row);
  }
};

/// Calls body(lanes, row) for each row.
template <class Exec, class Body>
void for_each_row(const char* label, const Exec& exec, std::int64_t rows, const Body& body) {
  using Kernel = EachRow<Exec, Body>;
  if constexpr (detail::is_host<Exec>) {
    detail::parallel_for(label, exec, rows, Kernel{body, rows});
  } else if (rows > 0) {
    const auto teams =
        static_cast<int>(detail::ceil_div<std::int64_t>(rows, Kernel::rows_per_team));
    Kokkos::parallel_for(label, typename Kernel::Policy(exec, teams, Kernel::rows_per_team, 32),
                         Kernel{body, rows});
  }
}

}  // namespace hopfuse::nn
