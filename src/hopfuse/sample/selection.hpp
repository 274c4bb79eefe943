#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <vector>

#include "hopfuse/core/error.hpp"
#include "hopfuse/core/types.hpp"
#include "hopfuse/graph/index.hpp"
#include "hopfuse/sample/time_rule.hpp"

namespace hopfuse {

/// The limits of Fanouts.
inline constexpr int max_hops = 4;
inline constexpr int max_fanout = 4096;
/// The fanout that takes every edge of a row once, with or without replacement.
inline constexpr int all_neighbors = -1;

/// How many edges each node gives, hop by hop from the root outwards.
class Fanouts {
 public:
  /// Throws Error unless there are 1 to 4, each 0 to 4,096 or all_neighbors.
  Fanouts(std::initializer_list<int> fanouts) : Fanouts(fanouts.begin(), fanouts.size()) {}
  Fanouts(const std::vector<int>& fanouts) : Fanouts(fanouts.data(), fanouts.size()) {}

  int hops() const { return hops_; }
  /// `hop` is below hops().
  int operator[](int hop) const { return values_[hop]; }

 private:
  Fanouts(const int* fanouts, std::size_t count) : hops_(static_cast<int>(count)) {
    detail::require(count >= 1 && count <= max_hops, "there are ", count,
                    " fanouts, but there must be 1 to ", max_hops);
    for (int hop = 0; hop < hops_; ++hop) {
      detail::require(fanouts[hop] >= all_neighbors && fanouts[hop] <= max_fanout,
                      "the fanout of hop ", hop + 1, " is ", fanouts[hop], ", but must be 0 to ",
                      max_fanout, ", or -1 for all neighbours");
      values_[hop] = fanouts[hop];
    }
  }

  std::array<int, max_hops> values_{};
  int hops_;
};

/// The seed of a call. It has no default, which would repeat one sample for ever.
class Seed {
 public:
  /// Any value. Consecutive ones give independent draws.
  Seed(std::uint64_t value) : value_(value) {}

  /// A seed that kernels read when they run, so that each replay of a CUDA graph can have a new
  /// one. The View has rank 0 and must outlive the work.
  template <class View, class = std::enable_if_t<Kokkos::is_view<View>::value>>
  Seed(const View& view) : address_(view.data()), reach_(view) {
    static_assert(detail::rank_of<View> == 0 &&
                      std::is_same_v<typename View::non_const_value_type, std::uint64_t>,
                  "hopfuse: a seed in memory is a View<std::uint64_t>");
    detail::require(address_ != nullptr, "the seed's View is not allocated");
  }

  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t value() const {
    return address_ != nullptr ? *address_ : value_;
  }

  const detail::Reach& reach() const { return reach_; }

 private:
  std::uint64_t value_ = 0;
  const std::uint64_t* address_ = nullptr;
  detail::Reach reach_;
};

/// Which edges each node gives.
struct Selection {
  Fanouts fanouts;
  Seed seed;
  /// Whether a row gives `fanout` independent draws, in place of up to that many distinct edges.
  bool replace = false;
  /// Whether edges are drawn in proportion to the weights that index_edges was given.
  bool weighted = false;
  TimeRule time = {};
  KernelPath path = KernelPath::fastest;

  /// The one index that this selection needs.
  IndexKind index_kind() const { return {time.is_set(), weighted}; }
};

}  // namespace hopfuse
