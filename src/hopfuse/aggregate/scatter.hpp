#pragma once
// The portable scatters.

#include "hopfuse/aggregate/cpu_rows.hpp"
#include "hopfuse/core/machine.hpp"
#include "hopfuse/core/owned.hpp"
#include "hopfuse/core/team.hpp"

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
template <class Exec, class Source, class Real>
struct OrderedScatter {
  using Policy = Kokkos::TeamPolicy<Exec, LightWeight>;
  Source source;
  ScatterTask<Real> task;

  void run(const Exec& exec, const Machine& machine) const {
    Kokkos::parallel_for("hopfuse::ordered_scatter",
                         Policy(exec, machine.processors, team_size_on<Exec>), *this);
  }

  KOKKOS_INLINE_FUNCTION void operator()(const typename Policy::member_type& member) const {
    if constexpr (is_host<Exec>) {
#ifndef __CUDA_ARCH__
      add_on_cpu(member.league_rank(), member.league_size());
#endif
    } else {
      make_team<Exec>(member).for_each(static_cast<int>(task.to.columns), [&](int column) {
        for_each_addition([&](const RowAddition<Real>& addition) {
          if (addition.to == no_node) return;
          if (owner_of(addition.to, member.league_size(), 0) != member.league_rank()) return;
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

}  // namespace hopfuse::detail
