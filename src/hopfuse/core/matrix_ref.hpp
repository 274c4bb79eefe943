#pragma once
// Plain descriptions of callers' Views, which keep their many types out of the compiled library.

#include <cstdint>

#include "hopfuse/core/error.hpp"
#include "hopfuse/core/kokkos.hpp"

namespace hopfuse::detail {

/// Which backends can read a View whose type has been left behind.
class Reach {
 public:
  Reach() = default;
  template <class View>
  explicit Reach(const View& /*view*/)
      : host_(can_access<Kokkos::HostSpace, typename View::memory_space>),
        device_(!std::is_same_v<typename View::memory_space, Kokkos::HostSpace>) {}

  template <class Exec>
  void require_readable(const char* name) const {
    require(is_host<Exec> ? host_ : device_, name, " is in memory that ", Exec::name(),
            " cannot read");
  }

 private:
  bool host_ = true;
  bool device_ = true;
};

template <class T>
struct VectorRef {
  T* data = nullptr;
  std::int64_t size = 0;
  std::int64_t stride = 1;

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](std::int64_t i) const { return data[i * stride]; }
  VectorRef part(std::int64_t first, std::int64_t most) const {
    return {data + first * stride, min(most, size - first), stride};
  }
};

template <class T>
struct MatrixRef {
  T* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 1;

  KOKKOS_FORCEINLINE_FUNCTION T* row(std::int64_t i) const { return data + i * row_stride; }
  KOKKOS_FORCEINLINE_FUNCTION T& operator()(std::int64_t i, std::int64_t j) const {
    return row(i)[j * column_stride];
  }

  bool empty() const { return rows == 0 || columns == 0; }
  MatrixRef<const T> as_const() const { return {data, rows, columns, row_stride, column_stride}; }
  MatrixRef transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  MatrixRef row_block(std::int64_t first, std::int64_t count) const {
    return {row(first), min(count, rows - first), columns, row_stride, column_stride};
  }
  MatrixRef column_block(std::int64_t first, std::int64_t count) const {
    return transposed().row_block(first, count).transposed();
  }

  /// Whether every row is contiguous and starts at a multiple of `bytes`.
  bool rows_aligned_to(std::size_t bytes) const {
    return column_stride == 1 && reinterpret_cast<std::uintptr_t>(data) % bytes == 0 &&
           row_stride * sizeof(T) % bytes == 0;
  }
};

template <class T, class View>
VectorRef<T> vector_ref(const View& view) {
  static_assert(rank_of<View> == 1, "hopfuse: this argument must be a View of rank 1");
  return {view.data(), static_cast<std::int64_t>(view.extent(0)),
          static_cast<std::int64_t>(view.stride(0))};
}

template <class T, class View>
MatrixRef<T> matrix_ref(const View& view) {
  static_assert(rank_of<View> == 2, "hopfuse: this argument must be a View of rank 2");
  const auto columns = static_cast<std::int64_t>(view.extent(1));
  return {view.data(), static_cast<std::int64_t>(view.extent(0)), columns,
          static_cast<std::int64_t>(view.stride(0)),
          columns > 1 ? static_cast<std::int64_t>(view.stride(1)) : 1};
}

template <class T>
bool has_shape(const MatrixRef<T>& matrix, std::int64_t rows, std::int64_t columns) {
  return matrix.rows == rows && matrix.columns == columns &&
         (matrix.data != nullptr || matrix.empty());
}

template <class T>
void require_shape(const char* name, const MatrixRef<T>& matrix, std::int64_t rows,
                   const char* one_for_each, std::int64_t columns) {
  require(matrix.rows == rows, name, " has ", matrix.rows, " rows, but there are ", rows, " ",
          one_for_each);
  require(matrix.columns == columns, name, " has ", matrix.columns, " columns, but must have ",
          columns);
  require(matrix.data != nullptr || matrix.empty(), name, " is not allocated");
}

/// Whether two matrices may share memory. Disjoint blocks of one matrix do not, though their
/// address ranges interleave.
template <class A, class B>
bool overlap(MatrixRef<A> a, MatrixRef<B> b) {
  if (a.empty() || b.empty()) return false;
  struct Strips {
    std::intptr_t begin, end, pitch, length;
  };
  const auto strips = [](auto m) {
    if (m.row_stride < m.column_stride) m = m.transposed();
    const auto size = static_cast<std::intptr_t>(sizeof(*m.data));
    const auto begin = reinterpret_cast<std::intptr_t>(m.data);
    const std::intptr_t length = ((m.columns - 1) * m.column_stride + 1) * size;
    const std::intptr_t pitch = m.row_stride * size;
    return Strips{begin, begin + (m.rows - 1) * pitch + length, pitch, length};
  };
  const Strips p = strips(a);
  const Strips q = strips(b);
  if (p.end <= q.begin || q.end <= p.begin) return false;
  if (p.pitch != q.pitch || p.pitch == 0) return true;
  const std::intptr_t shift = ((q.begin - p.begin) % p.pitch + p.pitch) % p.pitch;
  return shift < p.length || shift + q.length > p.pitch;
}

template <class A, class B>
void require_apart(const char* output, const MatrixRef<A>& a, const char* other,
                   const MatrixRef<B>& b) {
  require(!overlap(a, b), output, " overlaps ", other);
}

}  // namespace hopfuse::detail
