#pragma once
// Stable sorts of tasks into classes of similar length.

#include "hopfuse/propagate/schedule.hpp"

namespace hopfuse::detail {

struct Tasks {
  Task* data = nullptr;
  int count = 0;

  KOKKOS_FORCEINLINE_FUNCTION Task& operator()(std::int64_t t) const { return data[t]; }
};

/// From long to short. Waits for `exec`.
template <class Exec>
void sort_by_length(const Exec& exec, const Tasks& tasks, const Tasks& sorted);

/// Only among neighbouring tasks. The work is queued.
template <class Exec>
void sort_windows_by_length(const Exec& exec, const Tasks& tasks, const Tasks& sorted);

}  // namespace hopfuse::detail
