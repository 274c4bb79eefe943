#pragma once

#include <cmath>

#include "support/problem.hpp"
#include "support/transfer.hpp"

namespace support {

/// Whatever lies between the elements is NaN, so that a stray read shows.
template <class Scalar, class Exec>
Features<Scalar, Exec> upload_matrix(const reference::Matrix& matrix, Layout layout) {
  const std::int64_t rows = matrix.rows;
  const std::int64_t columns = matrix.columns;
  std::int64_t row_stride =
      layout == Layout::padded ? hopfuse::row_pitch<Scalar>(columns) : columns;
  std::int64_t column_stride = 1;
  if (layout == Layout::left) {
    row_stride = 1;
    column_stride = rows;
  } else if (layout == Layout::strided) {
    row_stride = 2 * columns + 3;
    column_stride = 2;
  }
  const Features<Scalar, Exec> view(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("test")),
      Kokkos::LayoutStride(rows, std::max<std::int64_t>(row_stride, 1), columns,
                           std::max<std::int64_t>(column_stride, 1)));
  std::vector<Scalar> flat(view.span(), static_cast<Scalar>(NAN));
  for (std::int64_t i = 0; i < rows; ++i) {
    for (std::int64_t j = 0; j < columns; ++j) {
      flat[i * row_stride + j * column_stride] =
          static_cast<Scalar>(static_cast<hopfuse::RealOf<Scalar>>(matrix(i, j)));
    }
  }
  upload_to<Exec>(view.data(), flat);
  return view;
}

}  // namespace support
