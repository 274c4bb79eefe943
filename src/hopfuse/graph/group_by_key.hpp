#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "hopfuse/core/machine.hpp"
#include "hopfuse/core/matrix_ref.hpp"
#include "hopfuse/core/memory.hpp"
#include "hopfuse/core/owned.hpp"
#include "hopfuse/core/search.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "hopfuse/graph/cuda/sort_by_key.hpp"
#endif

namespace hopfuse::detail {

/// The value that makes group_by_key write the order itself.
struct Position {
  KOKKOS_FORCEINLINE_FUNCTION EdgeId operator()(EdgeId i) const { return i; }
};

/// Calls flush(indices, count) on batches of the indices of the keys in [low, high), in order.
template <class Flush>
void for_keys_between(VectorRef<const NodeId> keys, std::int64_t low, std::int64_t high,
                      const Flush& flush) {
  OwnedQueue<EdgeId, Flush> queue(flush);
  const auto span = static_cast<std::uint64_t>(high - low);
  for (EdgeId i = 0; i < keys.size; ++i) {
    queue.offer(i, static_cast<std::uint64_t>(keys[i] - low) < span);
  }
  queue.drain();
}

/// A stable counting sort: writes value(i) into `grouped` in the order of keys[i], and returns
/// where each key's group starts. Keys lie in [0, key_count).
template <class Exec, class T, class Value>
Array<EdgeId, Exec> group_by_key(const Exec& exec, VectorRef<const NodeId> keys,
                                 std::int64_t key_count, const Value& value, T* grouped) {
  const auto offsets = allocate<EdgeId*>(exec, "offsets", key_count + 1);
  // Shifted by one, the cursors end up as the offsets.
  EdgeId* const cursors = offsets.data() + 1;
  offsets(0) = 0;
  const std::int64_t owners = min<std::int64_t>(machine_of(exec).processors, keys.size / 4096 + 1);
  parallel_for("hopfuse::count_keys", exec, owners, [=](std::int64_t owner) {
    const std::int64_t low = key_count * owner / owners;
    const std::int64_t high = key_count * (owner + 1) / owners;
    std::fill(cursors + low, cursors + high, 0);
    for_keys_between(keys, low, high, [=](const EdgeId* batch, std::ptrdiff_t count) {
      for (std::ptrdiff_t i = 0; i < count; ++i) ++cursors[keys[batch[i]]];
    });
  });
  exec.fence();
  std::exclusive_scan(cursors, cursors + key_count, cursors, EdgeId{0});
  std::vector<std::int64_t> bounds(owners + 1, key_count);
  for (std::int64_t owner = 0; owner < owners; ++owner) {
    bounds[owner] =
        std::lower_bound(cursors, cursors + key_count, keys.size / owners * owner) - cursors;
  }
  parallel_for("hopfuse::place_by_key", exec, owners, [&](std::int64_t owner) {
    for_keys_between(keys, bounds[owner], bounds[owner + 1],
                     [=](const EdgeId* batch, std::ptrdiff_t count) {
                       for (std::ptrdiff_t i = 0; i < count; ++i)
                         prefetch(cursors + keys[batch[i]]);
                       for (std::ptrdiff_t i = 0; i < count; ++i) {
                         prefetch(grouped + cursors[keys[batch[i]]]);
                       }
                       for (std::ptrdiff_t i = 0; i < count; ++i) {
                         grouped[cursors[keys[batch[i]]]++] = value(batch[i]);
                       }
                     });
  });
  exec.fence();
  return offsets;
}

#ifdef KOKKOS_ENABLE_CUDA
template <class T, class Value>
struct CopyPairs {
  VectorRef<const NodeId> keys;
  Value value;
  NodeId* key_copies;
  T* values;

  KOKKOS_INLINE_FUNCTION void operator()(EdgeId i) const {
    key_copies[i] = keys[i];
    values[i] = value(i);
  }
};

template <class T, class Value>
Array<EdgeId, Kokkos::Cuda> group_by_key(const Kokkos::Cuda& exec, VectorRef<const NodeId> keys,
                                         std::int64_t key_count, const Value& value, T* grouped) {
  const auto offsets = allocate<EdgeId*>(exec, "offsets", key_count + 1);
  const auto sorted = allocate<NodeId*>(exec, "sorted keys", keys.size);
  parallel_for("hopfuse::copy_pairs", exec, keys.size,
               CopyPairs<T, Value>{keys, value, sorted.data(), grouped});
  sort_by_key(exec, sorted.data(), grouped, keys.size, bits_for(key_count));
  find_groups(exec, sorted.data(), keys.size, key_count, offsets.data());
  return offsets;
}
#endif

}  // namespace hopfuse::detail
