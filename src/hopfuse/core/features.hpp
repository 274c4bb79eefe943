#pragma once

#include "hopfuse/core/matrix_ref.hpp"
#include "hopfuse/core/memory.hpp"
#include "hopfuse/core/types.hpp"

namespace hopfuse {

/// One row per node. Any View of rank 2 in the same memory space converts to it.
template <class Scalar, class MemorySpace>
using Features = Kokkos::View<Scalar**, Kokkos::LayoutStride, MemorySpace>;

namespace detail {

constexpr std::int64_t pitch_of(std::int64_t width, std::int64_t size) {
  const std::int64_t bytes = width * size;
  if (bytes <= 8) return width;
  // Whole cache lines are worth 3% more memory; 16-byte loads are always worth their padding.
  for (std::int64_t alignment = 128; alignment > 16; alignment /= 2) {
    const std::int64_t padded = round_up(bytes, alignment);
    if ((padded - bytes) * 32 <= bytes) return padded / size;
  }
  return round_up<std::int64_t>(bytes, 16) / size;
}

}  // namespace detail

/// The elements from one row to the next that make rows of this width fastest to gather.
template <class Scalar>
constexpr std::int64_t row_pitch(std::int64_t width) {
  return detail::pitch_of(width, sizeof(Scalar));
}

/// An uninitialised row-major matrix whose rows are row_pitch() apart.
template <class Scalar, class Exec>
Features<Scalar, typename Exec::memory_space> make_features(const Exec& exec,
                                                            const std::string& label,
                                                            std::int64_t rows, std::int64_t width) {
  detail::require(rows >= 0 && width >= 0, label, " cannot be ", rows, " x ", width);
  const auto padded = detail::allocate<Scalar**>(exec, label, rows, row_pitch<Scalar>(width));
  return Kokkos::subview(padded, Kokkos::ALL, std::pair<std::int64_t, std::int64_t>(0, width));
}

namespace detail {

template <class Exec>
void copy_byte_rows(const Exec& exec, const MatrixRef<char>& to, const MatrixRef<const char>& from);

template <class Exec, class T>
void copy_rows(const Exec& exec, const MatrixRef<T>& to, const MatrixRef<const T>& from) {
  require(to.rows == from.rows && to.columns == from.columns, "cannot copy ", from.rows, " x ",
          from.columns, " into ", to.rows, " x ", to.columns);
  if (to.empty()) return;
  require(to.column_stride == 1 && from.column_stride == 1, "copy_features needs row-major Views");
  constexpr auto size = static_cast<std::int64_t>(sizeof(T));
  const std::int64_t length = to.columns * size;
  copy_byte_rows(
      exec, {reinterpret_cast<char*>(to.data), to.rows, length, to.row_stride * size},
      {reinterpret_cast<const char*>(from.data), to.rows, length, from.row_stride * size});
}

}  // namespace detail

/// Copies between row-major matrices of any pitch, on the host or in the instance's memory space,
/// and waits for the copy. Kokkos::deep_copy cannot move padded rows between spaces.
template <class Exec, class To, class From>
void copy_features(const Exec& exec, const To& to, const From& from) {
  using T = typename To::value_type;
  static_assert(!detail::is_host<Exec> || (detail::can_access<Exec, typename To::memory_space> &&
                                           detail::can_access<Exec, typename From::memory_space>),
                "hopfuse: a copy to or from a GPU needs the GPU's execution space");
  detail::copy_rows(exec, detail::matrix_ref<T>(to), detail::matrix_ref<const T>(from));
}

}  // namespace hopfuse
