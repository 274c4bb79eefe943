#include "hopfuse/aggregate/gather_lists.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "hopfuse/aggregate/cuda/gather.hpp"
#endif

namespace hopfuse::detail {

template <class Exec, class Source, class Scalar>
void gather_lists(const Launcher<Exec>& launcher, const Stage& stage, std::int64_t rows,
                  const Source& source, bool take_max, const GatherTask<Scalar>& task) {
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (!is_host<Exec>) {
    if (launcher.warp_level) {
      const bool cached = task.cache.places != nullptr;
      if (can_load_packs(task.from)) {
        return cached ? gather_through_cache(launcher, stage, rows, source, take_max, task)
                      : gather_packs<AlignedPack<Scalar>, false>(launcher, stage, rows, source,
                                                                 take_max, task);
      }
      if (!cached) {
        return gather_packs<UnalignedPack<Scalar>, false>(launcher, stage, rows, source, take_max,
                                                          task);
      }
    }
  }
#endif
  for_each_list("hopfuse::gather", launcher.exec, source,
                share_lists(launcher.machine, rows, stage.hops.leaves()),
                Gather<Scalar>{task, take_max});
}

#define HOPFUSE_INSTANTIATE_SOURCE(Exec, Scalar, Source)                        \
  template void gather_lists(const Launcher<Exec>&, const Stage&, std::int64_t, \
                             const Source<RealOf<Scalar>>&, bool, const GatherTask<Scalar>&);
#define HOPFUSE_INSTANTIATE_TYPE(Exec, Scalar) \
  HOPFUSE_FOR_EACH_SOURCE(HOPFUSE_INSTANTIATE_SOURCE, Exec, Scalar)
#define HOPFUSE_INSTANTIATE(Exec) HOPFUSE_FOR_EACH_FEATURE_TYPE(HOPFUSE_INSTANTIATE_TYPE, Exec)
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
