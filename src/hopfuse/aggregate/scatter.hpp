#pragma once
// The portable scatters.

#include "hopfuse/aggregate/cpu_rows.hpp"
#include "hopfuse/core/launcher.hpp"
#include "hopfuse/core/owned.hpp"

namespace hopfuse::detail {

template <class Real>
struct AtomicScatter {
  ScatterTask<Real> task;

  template <class Team, class Lists>
  KOKKOS_INLINE_FUNCTION void operator()(const Team& team, const Lists& lists) const {
    const auto columns = static_cast<int>(task.to.columns);
    team.for_each(lists.row_count * columns, [&](int item) {
      const PickList<Real> list = lists[item / columns];
      const int column = item % columns;
      const Real value = task.from(lists.first_row + item / columns, column) * task.scale(list);
      for (int j = 0; j < list.size; ++j) {
        const NodeId id = list.id(j);
        if (id != no_node) Kokkos::atomic_add(&task.to(id, column), list.weight(j) * value);
      }
    });
  }
};

/// Each team reads every list in order and adds to the rows that it owns. So there are no atomics,
/// and the sums do not depend on the number of teams.
template <class Source, class Real>
struct OrderedScatter {
  Source source;
  ScatterTask<Real> task;

  template <class Team>
  KOKKOS_INLINE_FUNCTION void operator()([[maybe_unused]] const Team& team,
                                         const TeamPlace& place) const {
    const auto owner = static_cast<int>(place.index);
    const auto owners = static_cast<int>(place.count);
    if constexpr (Team::is_solo) {
#ifndef __CUDA_ARCH__
      add_on_cpu(owner, owners);
#endif
    } else {
      team.for_each(static_cast<int>(task.to.columns), [&](int column) {
        for_each_addition([&](const RowAddition<Real>& addition) {
          if (addition.to == no_node) return;
          if (owner_of(addition.to, owners, 0) != owner) return;
          task.to(addition.to, column) += addition.weight * task.from(addition.from, column);
        });
      });
    }
  }

 private:
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_addition(const Visit& visit) const {
    const std::int64_t end = source.rows.end();
    for (std::int64_t row = source.rows.first; row < end; ++row) {
      const PickList<Real> list = source.list(row);
      const Real scale = task.scale(list);
      for (int j = 0; j < list.size; ++j) {
        visit(
            RowAddition<Real>{list.id(j), static_cast<std::int32_t>(row), scale * list.weight(j)});
      }
    }
  }

#ifndef __CUDA_ARCH__
  void add_on_cpu(int owner, int owners) const {
    const auto flush = [&](const RowAddition<Real>* additions, std::ptrdiff_t count) {
      add_rows(task, additions, static_cast<int>(count));
    };
    OwnedQueue<RowAddition<Real>, decltype(flush)> queue(flush);
    for_each_addition([&](const RowAddition<Real>& addition) {
      queue.offer(addition, (addition.to != no_node) & (owner_of(addition.to, owners, 4) == owner));
    });
    queue.drain();
  }
#endif
};

/// `leaves` is a typical list's length.
template <class Exec, class Source, class Real>
void ordered_scatter(const Launcher<Exec>& launcher, const Source& source, std::int64_t leaves,
                     const ScatterTask<Real>& task) {
  constexpr double entries_worth_a_team = 8192;
  const double entries =
      static_cast<double>(source.rows.length * leaves) * static_cast<double>(task.to.columns);
  const auto teams = static_cast<std::int64_t>(
      std::fmin(entries / entries_worth_a_team + 1, launcher.machine.processors));
  run_teams("hopfuse::ordered_scatter", launcher.exec, teams, 0,
            OrderedScatter<Source, Real>{source, task});
}

}  // namespace hopfuse::detail
