#pragma once
// Reducing lists over a matrix whose rows are spread over the ranks. Each leaf goes to the owner of
// its row with its coefficient, and one partial result for each list comes back.

#include "hopfuse/aggregate/reduction.hpp"
#include "hopfuse/dist/route.hpp"

namespace hopfuse::detail {

template <class Scalar>
struct SpreadRows {
  MatrixRef<const Scalar> own;
  CachedRows<Scalar> cache;
  /// Where each rank's rows start.
  const Starts& owners;
};

/// Collective. `weights` is null on every rank or on none. `is_empty`, if given, is set for each
/// list.
template <class Exec, class Scalar>
void reduce_over_ranks(const Work<Exec>& work, const NodeRuns& lists, const RealOf<Scalar>* weights,
                       const SpreadRows<Scalar>& from, bool take_max,
                       const MatrixRef<RealOf<Scalar>>& to, bool* is_empty);

}  // namespace hopfuse::detail
