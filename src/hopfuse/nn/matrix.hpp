#pragma once

#include "hopfuse/core/features.hpp"

namespace hopfuse::nn {

/// Row-major, with any pitch.
template <class Exec>
using Matrix = Features<float, typename Exec::memory_space>;

/// Some rows, in the same memory.
template <class View>
View rows_of(const View& matrix, std::int64_t first, std::int64_t count) {
  return Kokkos::subview(matrix, std::pair(first, first + count), Kokkos::ALL);
}

/// Some columns, in the same memory.
template <class View>
View columns_of(const View& matrix, std::int64_t first, std::int64_t count) {
  return Kokkos::subview(matrix, Kokkos::ALL, std::pair(first, first + count));
}

/// Which factor of a product is transposed.
enum class Transpose { neither, first, second };

/// Queues c = a b, or with `accumulate` c += a b, by Kokkos Kernels' gemm. Throws Error for shapes
/// that do not match.
template <class Exec>
void gemm(const Exec& exec, Transpose transpose, const Matrix<Exec>& a, const Matrix<Exec>& b,
          const Matrix<Exec>& c, bool accumulate = false);

}  // namespace hopfuse::nn
