#pragma once
// Launching the gather on any source of lists.

#include "hopfuse/aggregate/gather.hpp"
#include "hopfuse/aggregate/plan.hpp"

namespace hopfuse::detail {

/// `rows` is how many the source is likely to have. Source is DrawnLists, StoredLists or
/// WholeRowLists.
template <class Exec, class Source, class Scalar>
void gather_lists(const Launcher<Exec>& launcher, const Stage& stage, std::int64_t rows,
                  const Source& source, bool take_max, const GatherTask<Scalar>& task);

#ifdef KOKKOS_ENABLE_CUDA
/// The warp-level kernels that read through a cache, which are compiled apart.
template <class Source, class Scalar>
void gather_through_cache(const Launcher<Kokkos::Cuda>& launcher, const Stage& stage,
                          std::int64_t rows, const Source& source, bool take_max,
                          const GatherTask<Scalar>& task);
#endif

#define HOPFUSE_FOR_EACH_SOURCE(X, Exec, Scalar) \
  X(Exec, Scalar, DrawnLists) X(Exec, Scalar, StoredLists) X(Exec, Scalar, WholeRowLists)

}  // namespace hopfuse::detail
