#pragma once
// Runs body(team, place) in each of a number of teams, as a portable TeamPolicy functor.

#include "hopfuse/core/team.hpp"

namespace hopfuse::detail {

/// What a GPU block can have without opting in, less room for a kernel's own.
inline constexpr std::int64_t max_scratch_bytes = 40 << 10;

struct TeamPlace {
  std::int64_t index;
  std::int64_t count;
  /// Aligned to 16 bytes.
  char* scratch;
};

template <class Exec, class Body>
struct TeamKernel {
  // Kokkos allows CPU teams little scratch memory at level 0.
  static constexpr int scratch_level = is_host<Exec> ? 1 : 0;
  using Schedule =
      Kokkos::Schedule<std::conditional_t<is_host<Exec>, Kokkos::Dynamic, Kokkos::Static>>;
  using Policy = Kokkos::TeamPolicy<Exec, LightWeight, Schedule>;

  Body body;
  int scratch_bytes;

  KOKKOS_INLINE_FUNCTION void operator()(const typename Policy::member_type& member) const {
    void* scratch =
        scratch_bytes > 0
            ? member.team_scratch(int{scratch_level}).get_shmem_aligned(scratch_bytes, 16)
            : nullptr;
    body(make_team<Exec>(member),
         TeamPlace{member.league_rank(), member.league_size(), static_cast<char*>(scratch)});
  }
};

template <class Exec, class Body>
void run_teams(const char* label, const Exec& exec, std::int64_t teams, std::int64_t scratch_bytes,
               const Body& body) {
  using Kernel = TeamKernel<Exec, Body>;
  const auto bytes = static_cast<int>(scratch_bytes);
  typename Kernel::Policy policy(exec, static_cast<int>(teams), team_size_on<Exec>);
  policy.set_scratch_size(Kernel::scratch_level, Kokkos::PerTeam(bytes + 32));
  Kokkos::parallel_for(label, policy, Kernel{body, bytes});
}

}  // namespace hopfuse::detail
