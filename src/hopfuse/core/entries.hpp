#pragma once

#include "hopfuse/core/matrix_ref.hpp"
#include "hopfuse/core/types.hpp"

namespace hopfuse::detail {

/// A CPU thread takes a row, and a GPU thread a few entries that are `threads` apart.
template <bool on_host, class Body>
struct EachEntry {
  static constexpr int per_thread = 4;
  Body body;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t threads;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t item) const {
    if constexpr (on_host) {
      const Body own = body;
      for (std::int64_t c = 0; c < columns; ++c) own(item, c);
    } else {
      for (std::int64_t entry = item; entry < rows * columns; entry += threads) {
        const std::int64_t row = entry / columns;
        body(row, entry - row * columns);
      }
    }
  }
};

/// Calls body(row, column) for each entry of a matrix.
template <class Exec, class Body>
void for_each_entry(const char* label, const Exec& exec, std::int64_t rows, std::int64_t columns,
                    const Body& body) {
  using Kernel = EachEntry<is_host<Exec>, Body>;
  // Starting a thread for each entry of a large matrix takes longer than the work.
  constexpr std::int64_t fills_a_gpu = 1 << 18;
  const std::int64_t entries = rows * columns;
  const std::int64_t threads =
      is_host<Exec> ? rows
                    : min(entries, round_up<std::int64_t>(
                                       max(entries / Kernel::per_thread, fills_a_gpu), 32));
  parallel_for(label, exec, threads, Kernel{body, rows, columns, threads});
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
    if constexpr (is_host<Exec>) {
      if (!to.empty() && to.column_stride == 1 && from.column_stride == 1) {
        return parallel_for("hopfuse::copy_rows", exec, to.rows,
                            [this](std::int64_t i) { copy_row(i); });
      }
    }
    for_each_entry("hopfuse::copy_rows", exec, to.rows, to.columns, *this);
  }

 private:
  void copy_row(std::int64_t i) const {
    constexpr std::int64_t ahead = 16;
    const auto source = [&](std::int64_t row) {
      return from.row(rows != nullptr ? rows[row] : row);
    };
    const std::int64_t bytes = to.columns * sizeof(T);
    const auto* const coming = reinterpret_cast<const char*>(source(min(i + ahead, to.rows - 1)));
    for (std::int64_t byte = 0; byte < min<std::int64_t>(bytes, 256) + 63; byte += 64)
      prefetch(coming + min(byte, bytes - 1));
    std::memcpy(to.row(i), source(i), bytes);
  }
};

}  // namespace hopfuse::detail
