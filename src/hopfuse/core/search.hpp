#pragma once

#include <optional>
#include <string>

#include "hopfuse/core/error.hpp"
#include "hopfuse/core/matrix_ref.hpp"
#include "hopfuse/core/types.hpp"

namespace hopfuse::detail {

/// The first i in [0, count) for which is_before(i) is false.
template <class Index, class IsBefore>
KOKKOS_FORCEINLINE_FUNCTION Index partition_point(Index count, const IsBefore& is_before) {
  Index low = 0;
  while (low < count) {
    const Index middle = low + (count - low) / 2;
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

/// Waits for the instance, as find_first does, so neither belongs in a hot call.
template <class Exec, class T>
T read_value(const Exec& exec, const T* address) {
  T value{};
  Kokkos::deep_copy(exec, Kokkos::View<T*, Kokkos::HostSpace>(&value, 1),
                    Kokkos::View<const T*, typename Exec::memory_space>(address, 1));
  exec.fence();
  return value;
}

/// Each work item first tests a whole run without branching. A CPU vectorises that, and a GPU, on
/// which a run's entries lie `runs` apart, has all its loads in flight together.
template <class Predicate, bool on_host>
struct FindFirst {
  static constexpr int run_length = on_host ? 4096 : 8;
  Predicate predicate;
  std::int64_t count;
  std::int64_t runs;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t run, std::int64_t& first) const {
    std::int64_t i = on_host ? run * run_length : run;
    int any = 0;
    if constexpr (on_host) {
      const std::int64_t end = min(i + run_length, count);
      for (std::int64_t j = i; j < end; ++j) any |= static_cast<int>(predicate(j));
    } else {
      HOPFUSE_UNROLL
      for (int j = 0; j < run_length; ++j)
        any |= static_cast<int>(predicate(i + j * runs < count ? i + j * runs : i));
    }
    if (any == 0) return;
    while (!predicate(i)) i += on_host ? 1 : runs;
    first = min(first, i);
  }
};

template <class Exec, class Predicate>
std::optional<std::int64_t> find_first(const char* label, const Exec& exec, std::int64_t count,
                                       const Predicate& predicate) {
  using Kernel = FindFirst<Predicate, is_host<Exec>>;
  if (count == 0) return std::nullopt;
  std::int64_t first = count;
  const auto runs = ceil_div<std::int64_t>(count, Kernel::run_length);
  Kokkos::parallel_reduce(label, Range<Exec>(exec, 0, runs), Kernel{predicate, count, runs},
                          Kokkos::Min<std::int64_t>(first));
  return first < count ? std::optional(first) : std::nullopt;
}

template <class Count>
struct ExclusiveSum {
  using value_type = std::int64_t;
  Count count;
  std::int64_t size;
  std::int64_t* before;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t i, std::int64_t& sum, bool final) const {
    if (final) before[i] = sum;
    if (i < size) sum += static_cast<std::int64_t>(count(i));
  }
};

/// Writes the sum of count(j) for j < i into before[i], for i up to `size` itself, and waits to
/// return the total.
template <class Exec, class Count>
std::int64_t exclusive_sum(const char* label, const Exec& exec, std::int64_t size,
                           const Count& count, std::int64_t* before) {
  Kokkos::parallel_scan(label, Range<Exec>(exec, 0, size + 1),
                        ExclusiveSum<Count>{count, size, before});
  return read_value(exec, before + size);
}

KOKKOS_FORCEINLINE_FUNCTION bool is_below(NodeId id, NodeId limit) {
  return static_cast<std::uint32_t>(id) < static_cast<std::uint32_t>(limit);
}

/// Not a lambda: nvcc's wrapper for one breaks when several files instantiate the same template.
struct IdOutside {
  VectorRef<const NodeId> ids;
  NodeId lowest;
  NodeId limit;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(std::int64_t i) const {
    return (ids[i] < lowest) | (ids[i] >= limit);
  }
};

template <class Exec>
void require_ids_below(const Exec& exec, const std::string& name, VectorRef<const NodeId> ids,
                       NodeId limit) {
  const auto bad = find_first("hopfuse::check_ids", exec, ids.size, IdOutside{ids, 0, limit});
  if (bad) {
    fail(name, "[", *bad, "] is ", read_value(exec, &ids[*bad]), ", but the graph has ", limit,
         " nodes");
  }
}

}  // namespace hopfuse::detail
