#include "hopfuse/dist/route.hpp"

#include "hopfuse/core/scan.hpp"
#include "hopfuse/core/search.hpp"

namespace hopfuse::detail {
namespace {

struct RunningSum {
  const int* counts;
  std::int64_t length;
  int* sums;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const { return length; }
  KOKKOS_FORCEINLINE_FUNCTION int count(std::int64_t i) const { return counts[i]; }
  KOKKOS_FORCEINLINE_FUNCTION int counted(std::int64_t i) const { return counts[i]; }
  KOKKOS_FORCEINLINE_FUNCTION void place(std::int64_t i, int before, int /*own*/) const {
    sums[i] = before;
  }
  KOKKOS_FORCEINLINE_FUNCTION void finish(std::int64_t total) const {
    sums[length] = static_cast<int>(total < max_nodes ? total : max_nodes);
  }
};

template <class Exec>
std::int64_t* on_instance(const Work<Exec>& work, const Starts& values) {
  const auto size = static_cast<std::int64_t>(values.size());
  auto* const copy = work.template take<std::int64_t>(size);
  copy_bytes(work.exec(), copy, values.data(), size * std::int64_t{sizeof(std::int64_t)});
  return copy;
}

/// Calls visit(i, owner) for each node of a run.
struct RunOwners {
  NodeRuns runs;
  int even_length;
  const std::int64_t* firsts;
  int ranks;

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each(std::int64_t run, const Visit& visit) const {
    const std::int64_t begin = runs.starts != nullptr ? runs.starts[run] : run * even_length;
    const std::int64_t end =
        runs.starts != nullptr ? runs.starts[run + 1] : min(begin + even_length, runs.size);
    for (std::int64_t i = begin; i < end; ++i) {
      const NodeId node = runs.nodes[i];
      // Without a branch, which would be mispredicted.
      int owner = 0;
      for (int left = ranks; left > 1; left -= left / 2) {
        owner += left / 2 & -static_cast<int>(firsts[owner + left / 2] <= node);
      }
      visit(i, node, owner);
    }
  }
};

}  // namespace

template <class Exec>
void write_running_sum(const Work<Exec>& work, const int* counts, std::int64_t size, int* sums) {
  scan("hopfuse::running_sum", work.launcher, size,
       work.template take<std::int64_t>(max_teams_in_turn), RunningSum{counts, size, sums});
}

template <class Exec>
Starts values_at(const Work<Exec>& work, const int* values, const Starts& places) {
  std::int64_t* const entries = on_instance(work, places);
  const auto size = static_cast<std::int64_t>(places.size());
  parallel_for(
      "hopfuse::read_starts", work.exec(), size,
      KOKKOS_LAMBDA(std::int64_t i) { entries[i] = values[entries[i]]; });
  Starts found(size);
  copy_bytes(work.exec(), found.data(), entries, size * std::int64_t{sizeof(std::int64_t)});
  work.exec().fence();
  return found;
}

template <class Exec>
Route route_to_owners(const Work<Exec>& work, const Starts& owners, NodeRuns runs) {
  const int ranks = work.ranks().size();
  const int even_length = is_host<Exec> ? 1024 : max(ranks, 8);
  if (runs.starts == nullptr) runs.count = ceil_div<std::int64_t>(runs.size, even_length);
  const std::int64_t run_count = runs.count;
  const RunOwners walk{runs, even_length, on_instance(work, owners), ranks};
  int* const counts = work.template take<int>(ranks * run_count);
  int* const places = work.template take<int>(runs.size);
  parallel_for(
      "hopfuse::count_by_owner", work.exec(), run_count, KOKKOS_LAMBDA(std::int64_t run) {
        for (int r = 0; r < ranks; ++r) counts[r * run_count + run] = 0;
        const RunOwners own = walk;
        own.for_each(run, [&](std::int64_t i, NodeId node, int owner) {
          places[i] = node == no_node ? -1 : counts[owner * run_count + run]++;
        });
      });
  const int* const before = running_sum(work, counts, ranks * run_count);
  NodeId* const ids = work.template take<NodeId>(runs.size);
  parallel_for(
      "hopfuse::group_by_owner", work.exec(), run_count, KOKKOS_LAMBDA(std::int64_t run) {
        const RunOwners own = walk;
        own.for_each(run, [&](std::int64_t i, NodeId node, int owner) {
          if (node == no_node) return;
          ids[places[i] += before[owner * run_count + run]] =
              static_cast<NodeId>(node - own.firsts[owner]);
        });
      });
  Starts firsts(ranks + 1);
  for (int r = 0; r <= ranks; ++r) firsts[r] = r * run_count;
  return {ids, values_at(work, before, firsts), places, counts};
}

#define HOPFUSE_INSTANTIATE(Exec)                                                     \
  template void write_running_sum(const Work<Exec>&, const int*, std::int64_t, int*); \
  template Starts values_at(const Work<Exec>&, const int*, const Starts&);            \
  template Route route_to_owners(const Work<Exec>&, const Starts&, NodeRuns);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
