#include "hopfuse/aggregate/cuda/gather.hpp"
#include "hopfuse/aggregate/gather_lists.hpp"

namespace hopfuse::detail {

template <class Source, class Scalar>
void gather_through_cache(const Launcher<Kokkos::Cuda>& launcher, const Stage& stage,
                          std::int64_t rows, const Source& source, bool take_max,
                          const GatherTask<Scalar>& task) {
  gather_packs<AlignedPack<Scalar>, true>(launcher, stage, rows, source, take_max, task);
}

#define HOPFUSE_INSTANTIATE_SOURCE(Exec, Scalar, Source)                                \
  template void gather_through_cache(const Launcher<Exec>&, const Stage&, std::int64_t, \
                                     const Source<RealOf<Scalar>>&, bool,               \
                                     const GatherTask<Scalar>&);
#define HOPFUSE_INSTANTIATE_TYPE(Exec, Scalar) \
  HOPFUSE_FOR_EACH_SOURCE(HOPFUSE_INSTANTIATE_SOURCE, Exec, Scalar)
HOPFUSE_FOR_EACH_FEATURE_TYPE(HOPFUSE_INSTANTIATE_TYPE, Kokkos::Cuda)

}  // namespace hopfuse::detail
