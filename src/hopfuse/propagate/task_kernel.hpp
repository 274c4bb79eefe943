#pragma once
// The portable kernel: a team for each batch of tasks.

#include "hopfuse/aggregate/cpu_rows.hpp"
#include "hopfuse/aggregate/reduce_list.hpp"
#include "hopfuse/core/launch.hpp"
#include "hopfuse/propagate/schedule.hpp"

namespace hopfuse::detail {

/// One launch's tasks with their operands.
template <class Scalar>
struct Product {
  using Real = RealOf<Scalar>;

  TaskList<Real> list;
  const Real* scales;
  MatrixRef<const Scalar> x;
  MatrixRef<Real> y;
  MatrixRef<Real> partials;
  bool take_max;
  bool accumulate;

  KOKKOS_FORCEINLINE_FUNCTION PickList<Real> picks(const Task& task) const {
    return {list.ids + task.first, list.values != nullptr ? list.values + task.first : nullptr,
            nullptr, task.size};
  }

  KOKKOS_FORCEINLINE_FUNCTION Destination<Real> destination(int target) const {
    if (target < 0) return {partials.row(~target), 1};
    return {y.row(target), y.column_stride, scales != nullptr ? scales[target] : 1, accumulate};
  }
};

template <class Scalar>
struct TaskKernel : Product<Scalar> {
  using Real = RealOf<Scalar>;

  /// A CPU thread takes whole rows, in vector registers.
  KOKKOS_INLINE_FUNCTION void operator()(const SoloTeam& /*team*/,
                                         [[maybe_unused]] const TeamPlace& place) const {
#ifndef __CUDA_ARCH__
    constexpr int at_once = 256;
    const TaskList<Real>& all = this->list;
    PickList<Real> lists[at_once];
    Destination<Real> destinations[at_once];
    const int end = all.batches[place.index + 1].first_task;
    for (int first = all.batches[place.index].first_task; first < end;) {
      const int count = min(end - first, at_once);
      for (int t = 0; t < count; ++t) {
        lists[t] = this->picks(all.tasks[first + t]);
        destinations[t] = this->destination(all.tasks[first + t].target);
        prefetch(lists[t].ids);
      }
      gather_rows(RowGather<Scalar>{this->x, this->take_max, false, lists, destinations, count});
      first += count;
    }
#endif
  }

  /// A GPU thread takes one column of one task.
  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const TeamPlace& place) const {
    const Batch* const batch = this->list.batches + place.index;
    const auto columns = static_cast<int>(this->x.columns);
    team.for_each((batch[1].first_task - batch[0].first_task) * columns, [&](int item) {
      const Task task = this->list.tasks[batch->first_task + item / columns];
      const int column = item % columns;
      this->destination(task.target)
          .put(column, reduce_column(this->picks(task), this->x, column, this->take_max, false));
    });
  }
};

}  // namespace hopfuse::detail
