#include "hopfuse/propagate/multiply.hpp"

#include "hopfuse/propagate/task_kernel.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "hopfuse/propagate/cuda/task_kernel.hpp"
#endif

namespace hopfuse::detail {
namespace {

template <class Exec, class Scalar>
void run_tasks(const char* label, const Launcher<Exec>& launcher, const Product<Scalar>& product) {
  if (product.list.batch_count == 0) return;
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (!is_host<Exec>) {
    if (launcher.warp_level) return run_tasks_in_warps(label, launcher.exec, product);
  }
#endif
  run_teams(label, launcher.exec, product.list.batch_count, 0, TaskKernel<Scalar>{product});
}

}  // namespace

template <class Exec, class Scalar>
bool is_fast_to_read([[maybe_unused]] const Launcher<Exec>& launcher,
                     const MatrixRef<const Scalar>& x) {
#ifdef KOKKOS_ENABLE_CUDA
  if (launcher.warp_level && is_read_in_packs(x)) return can_load_packs(x);
#endif
  return x.column_stride == 1;
}

template <class Exec, class Scalar>
void multiply(const Launcher<Exec>& launcher, const Schedule<RealOf<Scalar>>& schedule,
              const MatrixRef<const Scalar>& x, const MatrixRef<RealOf<Scalar>>& y,
              const MatrixRef<RealOf<Scalar>>& partials, bool take_max, bool accumulate) {
  run_tasks(
      "hopfuse::propagate", launcher,
      Product<Scalar>{schedule.products, schedule.scales, x, y, partials, take_max, accumulate});
  run_tasks("hopfuse::join_chunks", launcher,
            Product<RealOf<Scalar>>{
                schedule.joins, schedule.scales, partials.as_const(), y, {}, take_max, accumulate});
}

#define HOPFUSE_INSTANTIATE_TYPE(Exec, Scalar)                                             \
  template bool is_fast_to_read(const Launcher<Exec>&, const MatrixRef<const Scalar>&);    \
  template void multiply(const Launcher<Exec>&, const Schedule<RealOf<Scalar>>&,           \
                         const MatrixRef<const Scalar>&, const MatrixRef<RealOf<Scalar>>&, \
                         const MatrixRef<RealOf<Scalar>>&, bool, bool);
#define HOPFUSE_INSTANTIATE(Exec) HOPFUSE_FOR_EACH_FEATURE_TYPE(HOPFUSE_INSTANTIATE_TYPE, Exec)
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
