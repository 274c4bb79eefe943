#pragma once

#include "hopfuse/core/copy_matrix.hpp"
#include "hopfuse/propagate/schedule.hpp"

namespace hopfuse::detail {

/// Whether x can be read where it is. Each row is read many times, so otherwise a copy pays.
template <class Exec, class Scalar>
bool is_fast_to_read(const Launcher<Exec>& launcher, const MatrixRef<const Scalar>& x);

/// `partials` has the schedule's partial rows, and is as wide as x, which is fast to read.
template <class Exec, class Scalar>
void multiply(const Launcher<Exec>& launcher, const Schedule<RealOf<Scalar>>& schedule,
              const MatrixRef<const Scalar>& x, const MatrixRef<RealOf<Scalar>>& y,
              const MatrixRef<RealOf<Scalar>>& partials, bool take_max, bool accumulate);

}  // namespace hopfuse::detail
