#pragma once
// Grouping nodes by the ranks that own them.

#include "hopfuse/core/launcher.hpp"
#include "hopfuse/dist/partition.hpp"

namespace hopfuse::detail {

/// What the steps of a collective call work with.
template <class Exec>
struct Work {
  const Launcher<Exec>& launcher;
  const Partition& partition;
  Pool<typename Exec::memory_space>& pool;

  const Exec& exec() const { return launcher.exec; }
  const Ranks& ranks() const { return partition.ranks; }

  template <class T>
  T* take(std::int64_t count) const {
    return pool.template take<T>(exec(), count);
  }
};

/// Writes the sums of the counts before each, and then their total, which stops at max_nodes.
/// `sums` may be `counts`.
template <class Exec>
void write_running_sum(const Work<Exec>& work, const int* counts, std::int64_t size, int* sums);

template <class Exec>
int* running_sum(const Work<Exec>& work, const int* counts, std::int64_t size) {
  int* const sums = work.template take<int>(size + 1);
  write_running_sum(work, counts, size, sums);
  return sums;
}

/// Waits for the instance.
template <class Exec>
Starts values_at(const Work<Exec>& work, const int* values, const Starts& places);

/// Runs of nodes. Without `starts` they all have one length.
struct NodeRuns {
  const NodeId* nodes;
  std::int64_t size;
  const int* starts = nullptr;
  std::int64_t count = 0;
};

/// The nodes in order of owner, and otherwise as they were.
struct Route {
  /// Counted from the owner's first.
  NodeId* ids;
  Starts starts;
  /// Where each node went, or -1 for no_node.
  int* places;
  /// How many nodes of run i rank r owns, at r * runs + i.
  int* counts;
};

template <class Exec>
Route route_to_owners(const Work<Exec>& work, const Starts& owners, NodeRuns runs);

template <class T>
struct MoveToPlaces {
  const int* places;
  const T* from;
  T* to;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i) const {
    if (places[i] >= 0) to[places[i]] = from[i];
  }
};

/// Adds to the exchange a value for each routed node. Returns where those for this rank arrive.
template <class Exec, class T>
T* send_along(const Work<Exec>& work, Exchange<Exec>& exchange, const Route& route,
              const Traffic& traffic, const T* values, std::int64_t count) {
  T* const grouped = work.template take<T>(count);
  parallel_for("hopfuse::group_by_owner", work.exec(), count,
               MoveToPlaces<T>{route.places, values, grouped});
  return send(work, exchange, traffic, grouped);
}

template <class Exec, class T>
T* send(const Work<Exec>& work, Exchange<Exec>& exchange, const Traffic& traffic,
        const T* grouped) {
  T* const received = work.template take<T>(traffic.received.back());
  exchange.add(traffic, grouped, received);
  return received;
}

}  // namespace hopfuse::detail
