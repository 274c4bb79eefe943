#include "hopfuse/propagate/sort_tasks.hpp"

#include "hopfuse/core/launcher.hpp"
#include "hopfuse/propagate/tuning.hpp"

namespace hopfuse::detail {
namespace {

/// Four to an octave, from long to short.
constexpr int length_classes = 128;

KOKKOS_FORCEINLINE_FUNCTION int length_class(const Task& task) {
  const int octave = max(highest_bit(task.size | 1) - 2, 0);
  return length_classes - 1 - 4 * octave - (task.size >> octave);
}

/// A team sorts a window of tasks by counting, with a lane for each class. The first window goes
/// from long to short, and the next back again, so that no batch has both.
struct SortWindows {
  struct Scratch {
    int starts[length_classes + 1];
    short places[tuning::sorted_window];
    unsigned char classes[tuning::sorted_window];
  };
  Tasks tasks;
  Tasks sorted;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const TeamPlace& place) const {
    Scratch& own = *reinterpret_cast<Scratch*>(place.scratch);
    const std::int64_t first = place.index * tuning::sorted_window;
    const auto count =
        static_cast<int>(min<std::int64_t>(tasks.count - first, tuning::sorted_window));
    team.for_each(length_classes, [&](int c) { own.starts[c] = 0; });
    team.barrier();
    team.for_each(count, [&](int t) {
      const int c = length_class(tasks(first + t));
      own.classes[t] = place.index % 2 == 0 ? c : length_classes - 1 - c;
      Kokkos::atomic_add(own.starts + own.classes[t], 1);
    });
    team.exclusive_scan(own.starts, length_classes);
    team.for_each(length_classes, [&](int c) {
      int next = own.starts[c];
      if (next == own.starts[c + 1]) return;
      for (int t = 0; t < count; ++t) {
        if (own.classes[t] == c) own.places[t] = static_cast<short>(next++);
      }
    });
    team.barrier();
    team.for_each(count, [&](int t) { sorted(first + own.places[t]) = tasks(first + t); });
  }
};

}  // namespace

template <class Exec>
void sort_by_length(const Exec& exec, const Tasks& tasks, const Tasks& sorted) {
  const auto keys = allocate<NodeId*>(exec, "task classes", tasks.count);
  parallel_for(
      "hopfuse::classify_tasks", exec, tasks.count,
      KOKKOS_LAMBDA(std::int64_t t) { keys(t) = length_class(tasks(t)); });
  const auto order = sorted_by(exec, keys, length_classes);
  parallel_for(
      "hopfuse::sort_tasks", exec, tasks.count,
      KOKKOS_LAMBDA(std::int64_t t) { sorted(t) = tasks(order(t)); });
  exec.fence();
}

template <class Exec>
void sort_windows_by_length(const Exec& exec, const Tasks& tasks, const Tasks& sorted) {
  const Launcher<Exec> launcher(exec, KernelPath::fastest);
  launcher.teams("hopfuse::sort_tasks", ceil_div<std::int64_t>(tasks.count, tuning::sorted_window),
                 sizeof(SortWindows::Scratch), SortWindows{tasks, sorted});
}

#define HOPFUSE_INSTANTIATE(Exec)                                        \
  template void sort_by_length(const Exec&, const Tasks&, const Tasks&); \
  template void sort_windows_by_length(const Exec&, const Tasks&, const Tasks&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
