#pragma once
// Weighted draws without replacement. The first k edges to arrive lie beneath the first k nodes of
// every level, so a race goes down the tree with k runners, and all k picks share one chain of
// log(degree) reads. The result does not depend on when a loser is dropped.

#include <algorithm>

#include "hopfuse/core/search.hpp"
#include "hopfuse/core/team.hpp"
#include "hopfuse/sample/weighted.hpp"

namespace hopfuse::detail {

/// The races of a team's rows, level by level in step, in scratch memory.
class Races {
 public:
  KOKKOS_FORCEINLINE_FUNCTION static std::int64_t bytes_per_row(int fanout) {
    return (3 * fanout + 3) * std::int64_t{sizeof(Runner)};
  }

  KOKKOS_FORCEINLINE_FUNCTION Races(const WeightTree& tree, const OpenRow* rows, int fanout,
                                    char* scratch)
      : tree_(tree), rows_(rows), k_(fanout), scratch_(scratch) {}

  /// No row has 2^levels candidates.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void run(const Team& team, int row_count, int levels) const {
    team.for_each(row_count, [&](int r) { tally(r, 0) = tally(r, 1) = {0, 0}; });
    team.barrier();
    for (int level = levels - 1; level >= 0; --level) {
      if constexpr (Team::is_solo) {
#ifndef __CUDA_ARCH__
        for (int r = 0; r < row_count; ++r) {
          if (is_racing(r, level)) descend_alone(r, level);
        }
#endif
      } else {
        descend_together(team, row_count, level);
      }
    }
  }

  /// After the race: in order of the draws, or of the row if all its candidates are picked.
  KOKKOS_FORCEINLINE_FUNCTION int position(int r, int j) const {
    return is_racing(r, 0) ? runners(r, 0)[j].node - rows_[r].skipped : j;
  }

 private:
  struct Tally {
    int runners;
    int challengers;
  };

  KOKKOS_FORCEINLINE_FUNCTION bool is_racing(int r, int level) const {
    return rows_[r].size > k_ && rows_[r].size >> level > 0;
  }
  // A team keeps two copies, for even and odd levels. One thread needs only the first.
  KOKKOS_FORCEINLINE_FUNCTION Runner* runners(int r, int level) const {
    return challengers(r) + k_ + 2 + (level & 1) * k_;
  }
  KOKKOS_FORCEINLINE_FUNCTION Runner* challengers(int r) const {
    return reinterpret_cast<Runner*>(scratch_) + r * (3 * k_ + 3) + 1;
  }
  KOKKOS_FORCEINLINE_FUNCTION Tally& tally(int r, int level) const {
    return reinterpret_cast<Tally*>(challengers(r) - 1)[level & 1];
  }

  /// The arrival that a challenger has to beat.
  KOKKOS_FORCEINLINE_FUNCTION double cutoff(const Runner* ahead, int count) const {
    return count == k_ ? ahead[k_ - 1].arrival : static_cast<double>(INFINITY);
  }

#ifndef __CUDA_ARCH__
  void descend_alone(int r, int level) const {
    const WeightedRow row(tree_, rows_[r]);
    Runner* const ahead = runners(r, 0);
    Runner* const fresh = challengers(r);
    const int count = tally(r, 0).runners;
    const double last = cutoff(ahead, count);
    // Sifted in batches, without a branch, so that the logarithms overlap.
    constexpr int batch = 32;
    Waiting hopeful[batch + 2];
    int waiting = 0;
    int joined = 0;
    const auto sift = [&](const Waiting& node) {
      hopeful[waiting] = node;
      waiting += static_cast<int>(node.may_beat(last));
    };
    sift(row.enter(level, 0));
    sift(row.enter(level, 1));
    for (int first = 0; first == 0 || first < count; first += batch, waiting = 0) {
      for (int j = first; j < min(first + batch, count); ++j) sift(row.split(level, ahead[j]));
      for (int w = 0; w < waiting; ++w) fresh[joined++] = hopeful[w].arrive();
    }
    if (joined > 0) {
      std::sort(fresh, fresh + joined);
      // From the back, in place: the second copy is room for those who drop out.
      joined = min(joined, k_);
      for (int old = count, added = joined; added > 0;) {
        const bool stays_behind = old > 0 && fresh[added - 1] < ahead[old - 1];
        ahead[old + added - 1] = *(stays_behind ? ahead + old - 1 : fresh + added - 1);
        old -= static_cast<int>(stays_behind);
        added -= static_cast<int>(!stays_behind);
      }
    }
    const int now = tally(r, 0).runners = min(count + joined, k_);
    for (int j = 0; j < now; ++j) row.prefetch_beneath(level, ahead[j].node);
  }
#endif

  /// A lane for each runner, and two for the nodes that enter.
  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void descend_together(const Team& team, int row_count,
                                                    int level) const {
    const auto lanes = [&](int r) { return is_racing(r, level) ? k_ + 2 : 0; };
    for_each_in_rows(team, row_count, k_ + 2, lanes, [&](int r, int j) {
      Tally& before = tally(r, level + 1);
      if (j >= before.runners && j < k_) return;
      const WeightedRow row(tree_, rows_[r]);
      Runner* const ahead = runners(r, level + 1);
      const Waiting node = j < k_ ? row.split(level, ahead[j]) : row.enter(level, j - k_);
      if (!node.may_beat(cutoff(ahead, before.runners))) return;
      challengers(r)[Kokkos::atomic_fetch_add(&before.challengers, 1)] = node.arrive();
    });
    team.barrier();
    for_each_in_rows(team, row_count, k_ + 2, lanes, [&](int r, int j) {
      const Tally before = tally(r, level + 1);
      const Runner* const ahead = runners(r, level + 1);
      const Runner* const fresh = challengers(r);
      const auto place = [&](const Runner runner, int rank) {
        for (int c = 0; c < before.challengers; ++c) rank += static_cast<int>(fresh[c] < runner);
        if (rank < k_) runners(r, level)[rank] = runner;
      };
      if (j < before.runners) place(ahead[j], j);
      if (j < before.challengers) {
        const Runner runner = fresh[j];
        place(runner, partition_point(before.runners, [&](int i) { return ahead[i] < runner; }));
      }
      if (j == 0) tally(r, level) = {min(before.runners + before.challengers, k_), 0};
    });
    team.barrier();
  }

  const WeightTree& tree_;
  const OpenRow* rows_;
  int k_;
  char* scratch_;
};

}  // namespace hopfuse::detail
