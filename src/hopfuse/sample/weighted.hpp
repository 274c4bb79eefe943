#pragma once
// Selection by weight, with no retry and no subtraction of sums.
//
// Successive draws take the edges in their order of arrival, if each arrives after an exponential
// wait at the rate of its weight. A node of the sum tree arrives with the first edge beneath it. It
// hands that time to one child, chosen by weight, and the other child follows after a further wait.

#include <cmath>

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

/// A tie goes to the earlier place in the row.
template <class Place>
KOKKOS_FORCEINLINE_FUNCTION bool finishes_before(double arrival, Place place, double other_arrival,
                                                 Place other_place) {
  return (arrival < other_arrival) | ((arrival == other_arrival) & (place < other_place));
}

struct alignas(16) Runner {
  double arrival;
  int node;

  KOKKOS_FORCEINLINE_FUNCTION bool operator<(const Runner& other) const {
    return finishes_before(arrival, node, other.arrival, other.node);
  }
};

/// A node that has yet to turn its luck, a uniform number, into its wait.
struct Waiting {
  double since;
  double weight;
  double luck;
  int node;

  KOKKOS_FORCEINLINE_FUNCTION static Waiting nobody() { return {0, 0, 0, -1}; }

  /// Most fail on this bound, which needs no logarithm: -log(u) is at least 1 - u. Its slack is far
  /// above any rounding.
  KOKKOS_FORCEINLINE_FUNCTION bool may_beat(double cutoff) const {
    return (node >= 0) & (1 - luck <= (cutoff * (1 + 0x1p-40) - since) * weight);
  }
  KOKKOS_FORCEINLINE_FUNCTION Runner arrive() const {
    return {since + minus_log(luck) / weight, node};
  }
};

/// One row's candidates as nodes of the tree. They are covered by the largest nodes that fit: at
/// each level, at most one on either side of their most aligned point.
class WeightedRow {
 public:
  KOKKOS_FORCEINLINE_FUNCTION WeightedRow(const WeightTree& tree, const OpenRow& row)
      : tree_(tree),
        start_(row.first - row.skipped),
        random_(row.random),
        begin_(row.skipped),
        end_(row.skipped + row.size) {
    const int level = highest_bit((begin_ - 1U) ^ end_);
    middle_ = end_ >> level << level;
  }

  /// Bit l is set if that side has a node of level l.
  KOKKOS_FORCEINLINE_FUNCTION unsigned covering_levels(int side) const {
    return side == 0 ? middle_ - begin_ : end_ - middle_;
  }

  /// The covering node of a level and side, if there is one.
  KOKKOS_FORCEINLINE_FUNCTION Waiting enter(int level, int side) const {
    if ((covering_levels(side) >> level & 1U) == 0) return Waiting::nobody();
    const int node = side == 0 ? ((begin_ - 1) >> level) + 1 : (end_ >> level) - 1;
    return {0, tree_.sum(start_, level, node), luck(level, node), node};
  }

  /// Moves a runner down to one of its children at `level`, and returns the other.
  KOKKOS_FORCEINLINE_FUNCTION Waiting split(int level, Runner& runner) const {
    const int left = 2 * runner.node;
    const double weights[2] = {tree_.sum(start_, level, left), tree_.sum(start_, level, left + 1)};
    const double u = random_.unit(counter(level + 1, runner.node));
    const auto right = static_cast<int>(u * (weights[0] + weights[1]) >= weights[0]);
    runner.node = left + right;
#ifdef __CUDA_ARCH__
    const double other = right != 0 ? weights[0] : weights[1];
#else
    // A CPU would mispredict the branch.
    const double other = weights[1 - right];
#endif
    return {runner.arrival, other, luck(level, runner.node ^ 1), runner.node ^ 1};
  }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch_beneath(int level, int node) const {
    tree_.prefetch_beneath(start_, level, node);
  }

  /// The position of pick j of a draw with replacement.
  KOKKOS_INLINE_FUNCTION int draw_independently(int j) const {
    WeightedRow own = *this;
    own.random_ = random_.fork(j);
    int level = 0;
    Runner chosen{};
    double total = 0;
    for (int l = 0; (end_ - begin_) >> l > 0; ++l) {
      for (int side = 0; side < 2; ++side) {
        const Waiting piece = own.enter(l, side);
        total += piece.weight;
        const bool takes_over = (piece.node >= 0) & (piece.luck * total <= piece.weight);
        level = takes_over ? l : level;
        chosen.node = takes_over ? piece.node : chosen.node;
      }
    }
    while (level > 0) own.split(--level, chosen);
    return chosen.node - begin_;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION double luck(int level, int node) const {
    return random_.unit(counter(level, node) + 1);
  }
  KOKKOS_FORCEINLINE_FUNCTION static std::uint64_t counter(int level, int node) {
    return static_cast<std::uint64_t>(node) << 6 | static_cast<std::uint64_t>(level) << 1;
  }

  const WeightTree& tree_;
  EdgeId start_;
  RandomStream random_;
  int begin_;
  int end_;
  int middle_;
};

}  // namespace hopfuse::detail
