#pragma once

#include "hopfuse/core/features.hpp"

namespace hopfuse::nn {

/// Row-major, with any pitch.
template <class Exec>
using Matrix = Features<float, typename Exec::memory_space>;

template <class View>
View rows_of(const View& matrix, std::int64_t first, std::int64_t count) {
  return Kokkos::subview(matrix, std::pair(first, first + count), Kokkos::ALL);
}

template <class View>
View columns_of(const View& matrix, std::int64_t first, std::int64_t count) {
  return Kokkos::subview(matrix, Kokkos::ALL, std::pair(first, first + count));
}

/// c = a b, or with `accumulate` c += a b. `transpose` names a factor to use transposed.
enum class Transpose { neither, first, second };

/// Kokkos Kernels' gemm, queued on `exec`. Throws Error for shapes that do not match.
template <class Exec>
void gemm(const Exec& exec, Transpose transpose, const Matrix<Exec>& a, const Matrix<Exec>& b,
          const Matrix<Exec>& c, bool accumulate = false);

}  // namespace hopfuse::nn
