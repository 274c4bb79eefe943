#pragma once
// Row-major copies in the workspace, for matrices that kernels would read or write slowly.

#include "hopfuse/core/features.hpp"
#include "hopfuse/core/launcher.hpp"
#include "hopfuse/core/workspace.hpp"

namespace hopfuse::detail {

template <class T>
MatrixRef<T> take_rows(Arena& arena, std::int64_t rows, std::int64_t columns) {
  const std::int64_t pitch = row_pitch<T>(columns);
  return {arena.take<T>(rows * pitch), rows, columns, pitch};
}

/// Whether rows that are each used once are still worth a copy.
inline bool is_worth_copying(const Machine& machine, std::int64_t rows, std::int64_t columns,
                             std::int64_t column_stride) {
  const std::int64_t entries_worth_a_launch = machine.is_gpu ? 1 << 18 : 1 << 14;
  return column_stride > 2 && rows * columns >= entries_worth_a_launch;
}

/// Queues to = from, or to += from, for any two layouts.
template <class Exec, class T>
void copy_matrix(const Launcher<Exec>& launcher, const MatrixRef<T>& to,
                 const MatrixRef<const T>& from, bool adds = false);

}  // namespace hopfuse::detail
