#pragma once
// Copies between std::vector and the instance's memory. Both wait, so neither belongs in a hot
// call.

#include <vector>

#include "hopfuse/core/memory.hpp"

namespace hopfuse::detail {

template <class Exec, class T>
Array<T, Exec> to_array(const Exec& exec, const char* label, const std::vector<T>& values) {
  const auto array = allocate<T*>(exec, label, values.size());
  Kokkos::deep_copy(exec, array,
                    Kokkos::View<const T*, Kokkos::HostSpace>(values.data(), values.size()));
  exec.fence();
  return array;
}

template <class Exec, class View>
auto to_vector(const Exec& exec, const View& array) {
  using T = typename View::non_const_value_type;
  std::vector<T> values(array.size());
  Kokkos::deep_copy(exec, Kokkos::View<T*, Kokkos::HostSpace>(values.data(), values.size()), array);
  exec.fence();
  return values;
}

}  // namespace hopfuse::detail
