#pragma once

#include "hopfuse/core/kokkos.hpp"
#include "hopfuse/core/types.hpp"

namespace hopfuse::detail {

/// Sorts by the keys' lowest `bits`, stably and in place, and waits.
template <class Key, class T>
void sort_by_key(const Kokkos::Cuda& exec, Key* keys, T* values, std::int64_t count, int bits);

/// Writes where each key, and one past the last, starts among the sorted keys, and waits.
void find_groups(const Kokkos::Cuda& exec, const NodeId* sorted, std::int64_t count,
                 std::int64_t key_count, EdgeId* offsets);

}  // namespace hopfuse::detail
