#pragma once

#include <optional>

#include "hopfuse/core/matrix_ref.hpp"
#include "hopfuse/core/types.hpp"

namespace hopfuse {

/// The times [start, end), which hold at every hop.
class Window {
 public:
  /// Throws Error if the start is after the end.
  Window(Time start, Time end) : start_(start), end_(end) {
    detail::require(start <= end, "the window starts at ", start, ", after its end at ", end);
  }

  /// A start and an end that kernels read when they run, so that each replay of a CUDA graph can
  /// have new ones. The View must outlive the work.
  template <class View, class = std::enable_if_t<Kokkos::is_view<View>::value>>
  Window(const View& view) : bounds_(detail::vector_ref<const Time>(view)), reach_(view) {
    detail::require(bounds_.size == 2 && bounds_.data != nullptr,
                    "a window's View holds a start and an end, but this has ", view.size(),
                    " entries");
  }

  /// For a View, only where its memory can be read.
  KOKKOS_FORCEINLINE_FUNCTION Time start() const { return bounds_.size > 0 ? bounds_[0] : start_; }
  KOKKOS_FORCEINLINE_FUNCTION Time end() const { return bounds_.size > 0 ? bounds_[1] : end_; }
  const detail::Reach& reach() const { return reach_; }

 private:
  Time start_ = 0;
  Time end_ = 0;
  detail::VectorRef<const Time> bounds_;
  detail::Reach reach_;
};

/// A View with one std::int64_t for each root, which must outlive the work.
struct RootTimes {
  template <class View, class = std::enable_if_t<Kokkos::is_view<View>::value>>
  RootTimes(const View& view) : values(detail::vector_ref<const Time>(view)), reach(view) {}

  detail::VectorRef<const Time> values;
  detail::Reach reach;
};

/// When an edge must be, relative to its node's time.
enum class TimeOrder { before, at_or_before, after, at_or_after };

/// The time that holds back the fewest edges under an order.
inline Time unbinding_time(TimeOrder order) {
  return order == TimeOrder::before || order == TimeOrder::at_or_before ? INT64_MAX : INT64_MIN;
}

/// Whose time a picked node takes into the next hop.
enum class TimeFrom { edge, root };

/// Which edges qualify by their times. They are filtered before the draw.
struct TimeRule {
  std::optional<Window> window = std::nullopt;
  std::optional<RootTimes> roots = std::nullopt;
  /// `before` if the roots have times. If they have none, an order binds from the second hop on.
  std::optional<TimeOrder> order = std::nullopt;
  TimeFrom from = TimeFrom::edge;
  /// Takes the newest edges that qualify in place of a draw. A tie goes to the later edge.
  bool latest = false;

  /// Whether picked nodes carry times, so that two picks of one node may differ.
  bool gives_nodes_times() const { return roots || order; }
  /// Whether it needs an index by time.
  bool is_set() const { return window || gives_nodes_times() || latest; }
};

}  // namespace hopfuse
