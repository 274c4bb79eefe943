#pragma once
// Finding the edges that qualify in a row that is sorted by time.

#include "hopfuse/sample/time_rule.hpp"

namespace hopfuse::detail {

/// Both ends are included, so that the whole range of Time can be.
struct Interval {
  Time earliest = INT64_MIN;
  Time latest = INT64_MAX;

  KOKKOS_FORCEINLINE_FUNCTION bool empty() const { return earliest > latest; }

  KOKKOS_FORCEINLINE_FUNCTION Interval where(TimeOrder order, Time time) const {
    if (order == TimeOrder::before || order == TimeOrder::after) {
      const bool before = order == TimeOrder::before;
      if (time == (before ? INT64_MIN : INT64_MAX)) return {INT64_MAX, INT64_MIN};
      time += before ? -1 : 1;
    }
    return order == TimeOrder::before || order == TimeOrder::at_or_before
               ? Interval{earliest, min(latest, time)}
               : Interval{max(earliest, time), latest};
  }
};

/// Two binary searches in step, for the two ends of an interval. A step at a time, so that a CPU
/// can overlap the cache misses of many rows.
class IntervalSearch {
 public:
  IntervalSearch() = default;
  KOKKOS_FORCEINLINE_FUNCTION IntervalSearch(const Time* times, int size, Interval interval)
      : times_(times),
        earliest_(interval.earliest),
        latest_(interval.latest),
        begin_(0),
        end_(0),
        left_(interval.empty() ? 0 : size) {}

  KOKKOS_FORCEINLINE_FUNCTION bool done() const { return left_ == 0; }

  KOKKOS_FORCEINLINE_FUNCTION void prefetch_step() const {
    if (earliest_ != INT64_MIN) prefetch(times_ + begin_ + reach() - 1);
    if (latest_ != INT64_MAX) prefetch(times_ + end_ + reach() - 1);
  }

  KOKKOS_FORCEINLINE_FUNCTION void step() {
    const int jump = reach();
    // An open end needs no read.
    const Time at_begin = earliest_ != INT64_MIN ? times_[begin_ + jump - 1] : 0;
    const Time at_end = latest_ != INT64_MAX ? times_[end_ + jump - 1] : 0;
    begin_ += jump & -static_cast<int>(at_begin < earliest_);
    end_ += jump & -static_cast<int>(at_end <= latest_);
    left_ -= jump;
  }

  KOKKOS_FORCEINLINE_FUNCTION int begin() const { return begin_; }
  KOKKOS_FORCEINLINE_FUNCTION int end() const { return end_; }

 private:
  KOKKOS_FORCEINLINE_FUNCTION int reach() const { return left_ - left_ / 2; }

  const Time* times_;
  Time earliest_;
  Time latest_;
  // Each answer is at most left_ further on.
  int begin_;
  int end_;
  int left_;
};

/// A TimeRule as kernels see it.
struct TimeFilter {
  bool is_set;
  bool has_window;
  bool from_root;
  bool latest;
  TimeOrder order;
  Window window;

  explicit TimeFilter(const TimeRule& rule)
      : is_set(rule.is_set()),
        has_window(rule.window.has_value()),
        from_root(rule.from == TimeFrom::root),
        latest(rule.latest),
        order(rule.order.value_or(TimeOrder::before)),
        window(rule.window.value_or(Window(0, 0))) {}

  KOKKOS_FORCEINLINE_FUNCTION Interval in_window() const {
    if (!has_window) return {};
    return Interval{window.start(), INT64_MAX}.where(TimeOrder::before, window.end());
  }
};

}  // namespace hopfuse::detail
