#pragma once

#include "hopfuse/core/features.hpp"
#include "hopfuse/core/launcher.hpp"
#include "hopfuse/core/workspace.hpp"
#include "hopfuse/propagate/schedule.hpp"

namespace hopfuse::detail {

/// Rows that the warp-level kernel can read, in the workspace.
template <class T>
MatrixRef<T> take_rows(Arena& arena, std::int64_t rows, std::int64_t columns) {
  const std::int64_t pitch = row_pitch<T>(columns);
  return {arena.take<T>(rows * pitch), rows, columns, pitch};
}

/// Whether x can be read where it is. Each row is read many times, so otherwise a copy pays.
template <class Exec, class Scalar>
bool is_fast_to_read(const Launcher<Exec>& launcher, const MatrixRef<const Scalar>& x);

/// `partials` has the schedule's partial rows, and is as wide as x, which is fast to read.
template <class Exec, class Scalar>
void multiply(const Launcher<Exec>& launcher, const Schedule<RealOf<Scalar>>& schedule,
              const MatrixRef<const Scalar>& x, const MatrixRef<RealOf<Scalar>>& y,
              const MatrixRef<RealOf<Scalar>>& partials, bool take_max, bool accumulate);

}  // namespace hopfuse::detail
