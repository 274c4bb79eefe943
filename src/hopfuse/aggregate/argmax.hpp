#pragma once
// The gradient of a maximum: find the node that each output came from, then add to it.

#include "hopfuse/aggregate/reduction.hpp"
#include "hopfuse/core/team.hpp"

namespace hopfuse::detail {

/// Columns for one thread: on a CPU, a few cache lines.
template <bool on_cpu>
inline constexpr int argmax_columns = on_cpu ? 64 : 1;

template <class Scalar>
struct FindWinners {
  using Real = RealOf<Scalar>;
  MatrixRef<const Scalar> from;
  /// The winners of the rows of `from`, if that is a table.
  MatrixRef<NodeId> from_winners;
  /// Left out for the roots, whose maxima nothing reads.
  MatrixRef<Real> maxima;
  MatrixRef<NodeId> winners;

  template <class Team, class Lists>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const Lists& lists) const {
    constexpr int run = argmax_columns<Team::is_solo>;
    const int runs = ceil_div(static_cast<int>(from.columns), run);
    team.for_each(lists.row_count * runs, [&](int item) {
      const PickList<Real> list = lists[item / runs];
      const int first = item % runs * run;
      const int count = min(static_cast<int>(from.columns) - first, run);
      Real best[run] = {};
      NodeId winner[run];
      for (int c = 0; c < run; ++c) winner[c] = no_node;
      for (int j = 0; j < list.size; ++j) {
        const NodeId id = list.id(j);
        if (id == no_node) continue;
        const Scalar* const values = &from(id, first);
        for (int c = 0; c < count; ++c) {
          const Real value = values[c * from.column_stride];
          const bool wins = MaxOf::beats(value, best[c]) | (winner[c] == no_node);
          best[c] = wins ? value : best[c];
          winner[c] = wins ? id : winner[c];
        }
      }
      const std::int64_t row = lists.first_row + item / runs;
      for (int c = 0; c < count; ++c) {
        if (maxima.data != nullptr) maxima(row, first + c) = best[c];
        const bool in_table = from_winners.data != nullptr && winner[c] != no_node;
        winners(row, first + c) = in_table ? from_winners(winner[c], first + c) : winner[c];
      }
    });
  }
};

/// If `ordered`, one thread adds all of a column, in the order of the roots.
template <class Exec, class Real>
void add_to_winners(const Exec& exec, MatrixRef<NodeId> winners, MatrixRef<const Real> from,
                    MatrixRef<Real> to, bool ordered) {
  const std::int64_t run = is_host<Exec> ? 16 : 1;
  const std::int64_t runs = ceil_div(to.columns, run);
  const std::int64_t rows_per_item = ordered ? from.rows : 1;
  parallel_for(
      "hopfuse::add_to_winners", exec, runs * (from.rows / rows_per_item),
      KOKKOS_LAMBDA(std::int64_t item) {
        const std::int64_t first_row = item / runs * rows_per_item;
        const std::int64_t first = item % runs * run;
        for (std::int64_t row = first_row; row < first_row + rows_per_item; ++row) {
          for (std::int64_t c = first; c < min(first + run, to.columns); ++c) {
            const NodeId winner = winners(row, c);
            if (winner == no_node) continue;
            if (ordered) {
              to(winner, c) += from(row, c);
            } else {
              Kokkos::atomic_add(&to(winner, c), from(row, c));
            }
          }
        }
      });
}

}  // namespace hopfuse::detail
