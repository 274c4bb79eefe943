#pragma once

#include "hopfuse/core/matrix_ref.hpp"
#include "hopfuse/core/types.hpp"

namespace hopfuse::detail {

/// A CPU thread takes a row, and a GPU thread an entry.
template <bool on_host, class Body>
struct EachEntry {
  Body body;
  std::int64_t columns;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t item) const {
    if constexpr (on_host) {
      const Body own = body;
      for (std::int64_t c = 0; c < columns; ++c) own(item, c);
    } else {
      const std::int64_t row = item / columns;
      body(row, item - row * columns);
    }
  }
};

/// Calls body(row, column) for each entry of a matrix.
template <class Exec, class Body>
void for_each_entry(const char* label, const Exec& exec, std::int64_t rows, std::int64_t columns,
                    const Body& body) {
  parallel_for(label, exec, is_host<Exec> ? rows : rows * columns,
               EachEntry<is_host<Exec>, Body>{body, columns});
}

/// Row i of `to` becomes row rows[i] of `from`, or without `rows` row i.
template <class T>
struct CopyRows {
  MatrixRef<T> to;
  MatrixRef<const T> from;
  const NodeId* rows;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i, std::int64_t c) const {
    to(i, c) = from(rows != nullptr ? rows[i] : i, c);
  }

  template <class Exec>
  void run(const Exec& exec) const {
    for_each_entry("hopfuse::copy_rows", exec, to.rows, to.columns, *this);
  }
};

}  // namespace hopfuse::detail
