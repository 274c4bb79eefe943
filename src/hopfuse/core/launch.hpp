#pragma once
// Runs body(team, place) in each of a number of teams, as a portable functor.

#include <atomic>

#include "hopfuse/core/team.hpp"
#include "hopfuse/core/tools.hpp"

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
  using Policy = Kokkos::TeamPolicy<Exec, LightWeight>;

  Body body;
  int scratch_bytes;

  KOKKOS_INLINE_FUNCTION void operator()(const typename Policy::member_type& member) const {
    void* scratch =
        scratch_bytes > 0 ? member.team_scratch(0).get_shmem_aligned(scratch_bytes, 16) : nullptr;
    body(KokkosTeam<typename Policy::member_type>{member},
         TeamPlace{member.league_rank(), member.league_size(), static_cast<char*>(scratch)});
  }
};

/// The calling thread's own, which only grows.
char* thread_scratch(std::int64_t bytes);

/// Threads take teams from a counter. A TeamPolicy with a dynamic schedule would do the same, but
/// its threads sleep at a rendezvous, which costs 0.2 ms on 16 cores.
template <class Body>
struct SoloTeams {
  const Body& body;
  std::int64_t teams;
  std::int64_t scratch_bytes;
  std::atomic<std::int64_t>& next;

  void operator()(std::int64_t thread) const {
    char* const scratch = thread_scratch(scratch_bytes);
    for (std::int64_t team = thread; team < teams;
         team = next.fetch_add(1, std::memory_order_relaxed)) {
      body(SoloTeam(), TeamPlace{team, teams, scratch});
    }
  }
};

template <class Exec, class Body>
void run_teams(const char* label, const Exec& exec, std::int64_t teams, std::int64_t scratch_bytes,
               const Body& body) {
  if constexpr (is_host<Exec>) {
    const std::int64_t threads = teams > 1 ? exec.concurrency() : 1;
    std::atomic<std::int64_t> next{threads};
    const SoloTeams<Body> kernel{body, teams, scratch_bytes, next};
    if (threads > 1) return parallel_for(label, exec, threads, kernel);
    const ShownKernel shown(label, exec);
    kernel(0);
  } else {
    using Kernel = TeamKernel<Exec, Body>;
    const auto bytes = static_cast<int>(scratch_bytes);
    typename Kernel::Policy policy(exec, static_cast<int>(teams), gpu_team_size);
    policy.set_scratch_size(0, Kokkos::PerTeam(bytes + 32));
    Kokkos::parallel_for(label, policy, Kernel{body, bytes});
  }
}

}  // namespace hopfuse::detail
