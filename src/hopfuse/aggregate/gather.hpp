#pragma once
// The portable gather.

#include "hopfuse/aggregate/cpu_rows.hpp"
#include "hopfuse/aggregate/reduce_list.hpp"
#include "hopfuse/sample/for_each_list.hpp"

namespace hopfuse::detail {

template <class Scalar>
struct Gather {
  using Real = RealOf<Scalar>;
  GatherTask<Scalar> task;
  bool take_max;

  /// A CPU thread takes whole rows, in vector registers.
  template <class Lists>
  KOKKOS_INLINE_FUNCTION void operator()(const SoloTeam& /*team*/,
                                         [[maybe_unused]] const Lists& lists) const {
#ifndef __CUDA_ARCH__
    PickList<Real> rows[max_rows_per_team];
    Destination<Real> destinations[max_rows_per_team];
    for (int row = 0; row < lists.row_count; ++row) {
      rows[row] = lists[row];
      destinations[row] = task.destination(lists.first_row + row);
    }
    gather_rows(
        RowGather<Scalar>{task.from, take_max, task.average, rows, destinations, lists.row_count});
#endif
  }

  /// A GPU thread takes one column of one row.
  template <class Team, class Lists>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const Lists& lists) const {
    const auto columns = static_cast<int>(task.to.columns);
    team.for_each(lists.row_count * columns, [&](int item) {
      const int row = item / columns;
      const int column = item % columns;
      task.to(lists.first_row + row, column) =
          reduce_column(lists[row], task.from, column, take_max, task.average, task.cache);
    });
  }
};

}  // namespace hopfuse::detail
