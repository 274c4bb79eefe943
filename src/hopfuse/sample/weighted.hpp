#pragma once
// Selection by weight, with no retry and no subtraction of sums.
//
// Successive draws are a race in which each edge arrives after an exponential wait at the rate of
// its weight. A node of the sum tree arrives with the first edge beneath it, and the first k edges
// lie beneath the first k nodes of every level. So the race goes down the tree with k runners: each
// hands its time to one child, chosen by weight, and the other child challenges after a further
// wait. All k picks thus share one chain of log(degree) reads.

#include <algorithm>
#include <cmath>

#include "hopfuse/core/search.hpp"
#include "hopfuse/core/team.hpp"
#include "hopfuse/graph/weight_tree.hpp"
#include "hopfuse/sample/uniform.hpp"

namespace hopfuse::detail {

/// Rounded before it is used, never fused with an addition. On a CPU a compiler flag sees to that.
KOKKOS_FORCEINLINE_FUNCTION double product(double a, double b) {
#ifdef __CUDA_ARCH__
  return __dmul_rn(a, b);
#else
  return a * b;
#endif
}

/// -log(u) for a normal u below 1, to a few ulps. Unlike the libraries', the same on every backend.
KOKKOS_FORCEINLINE_FUNCTION double minus_log(double u) {
  constexpr std::int64_t sqrt_half = 0x3FE6A09E667F3BCD;
  std::int64_t bits = 0;
  memcpy(&bits, &u, sizeof bits);
  const std::int64_t halvings = -((bits - sqrt_half) >> 52);
  bits += halvings << 52;
  double near_one = 0;
  memcpy(&near_one, &bits, sizeof bits);
  // The series of 2 atanh(s), in two chains.
  const double s = (1 - near_one) / (1 + near_one);
  const double s2 = product(s, s);
  const double s4 = product(s2, s2);
  const auto next = [&](double tail, double term) { return product(tail, s4) + term; };
  const double even = next(next(next(next(2.0 / 17, 2.0 / 13), 2.0 / 9), 2.0 / 5), 2.0);
  const double odd = next(next(next(next(2.0 / 19, 2.0 / 15), 2.0 / 11), 2.0 / 7), 2.0 / 3);
  return product(static_cast<double>(static_cast<int>(halvings)), 0.6931471805599453) +
         product(s, even + product(s2, odd));
}

/// One row's candidates as nodes of the tree.
class WeightedRow {
 public:
  struct Fork {
    int taken;
    double other_weight;
  };

  KOKKOS_FORCEINLINE_FUNCTION WeightedRow(const WeightTree& tree, const OpenRow& row)
      : tree_(tree),
        start_(row.first - row.skipped),
        random_(row.random),
        begin_(row.skipped),
        end_(row.skipped + row.size) {}

  /// The candidates are covered by the largest nodes that fit: at each level, at most one on either
  /// side. -1 if there is none.
  KOKKOS_FORCEINLINE_FUNCTION int cover(int level, int side) const {
    const auto low = static_cast<int>((begin_ + (1U << level) - 1) >> level);
    const int high = end_ >> level;
    if (low >= high || ((side == 0 ? low : high) & 1) == 0) return -1;
    return side == 0 ? low : high - 1;
  }

  KOKKOS_FORCEINLINE_FUNCTION double weight(int level, int node) const {
    return tree_.sum(start_, level, node);
  }

  /// Chooses by weight between the two children, at `level`, of a node.
  KOKKOS_FORCEINLINE_FUNCTION Fork fork(int level, int parent) const {
    const double weights[2] = {weight(level, 2 * parent), weight(level, 2 * parent + 1)};
    const double u = random_.unit(counter(level + 1, parent));
    const auto right = static_cast<int>(product(u, weights[0] + weights[1]) >= weights[0]);
#ifdef __CUDA_ARCH__
    return {2 * parent + right, right != 0 ? weights[0] : weights[1]};
#else
    // A CPU would mispredict the branch.
    return {2 * parent + right, weights[1 - right]};
#endif
  }

  /// The uniform number behind a node's wait.
  KOKKOS_FORCEINLINE_FUNCTION double luck(int level, int node) const {
    return random_.unit(counter(level, node) + 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch_beneath(int level, int node) const {
    tree_.prefetch_beneath(start_, level, node);
  }

  /// The position of pick j of a draw with replacement.
  KOKKOS_INLINE_FUNCTION int draw_independently(int j) const {
    WeightedRow own = *this;
    own.random_ = random_.fork(j);
    int level = 0;
    int node = 0;
    double total = 0;
    for (int l = 0; (end_ - begin_) >> l > 0; ++l) {
      for (int side = 0; side < 2; ++side) {
        const int piece = cover(l, side);
        if (piece < 0) continue;
        const double part = weight(l, piece);
        total += part;
        const bool takes_over = product(own.luck(l, piece), total) <= part;
        level = takes_over ? l : level;
        node = takes_over ? piece : node;
      }
    }
    while (level > 0) node = own.fork(--level, node).taken;
    return node - begin_;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static std::uint64_t counter(int level, int node) {
    return static_cast<std::uint64_t>(node) << 6 | static_cast<std::uint64_t>(level) << 1;
  }

  WeightTree tree_;
  EdgeId start_;
  RandomStream random_;
  int begin_;
  int end_;
};

struct alignas(16) Runner {
  double arrival;
  int node;

  KOKKOS_FORCEINLINE_FUNCTION bool operator<(const Runner& other) const {
    return (arrival < other.arrival) | ((arrival == other.arrival) & (node < other.node));
  }
};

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

  /// A node that has yet to draw its wait.
  struct Waiting {
    double since;
    double weight;
    double luck;
    int node;

    /// Most fail on this bound, which needs no logarithm: -log(u) is at least 1 - u.
    KOKKOS_FORCEINLINE_FUNCTION bool may_beat(double cutoff) const {
      return node >= 0 && 1 - luck < product(cutoff - since, weight);
    }
    KOKKOS_FORCEINLINE_FUNCTION Runner arrive() const {
      return {since + minus_log(luck) / weight, node};
    }
  };

  /// Moves a runner down to one child, and returns the other.
  KOKKOS_FORCEINLINE_FUNCTION static Waiting split(const WeightedRow& row, int level,
                                                   Runner& runner) {
    const WeightedRow::Fork fork = row.fork(level, runner.node);
    runner.node = fork.taken;
    return {runner.arrival, fork.other_weight, row.luck(level, fork.taken ^ 1), fork.taken ^ 1};
  }

  KOKKOS_FORCEINLINE_FUNCTION static Waiting enter(const WeightedRow& row, int level, int side) {
    const int node = row.cover(level, side);
    if (node < 0) return {0, 0, 0, node};
    return {0, row.weight(level, node), row.luck(level, node), node};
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
    sift(enter(row, level, 0));
    sift(enter(row, level, 1));
    for (int first = 0; first == 0 || first < count; first += batch, waiting = 0) {
      for (int j = first; j < min(first + batch, count); ++j) sift(split(row, level, ahead[j]));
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
      const Waiting node = j < k_ ? split(row, level, ahead[j]) : enter(row, level, j - k_);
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
