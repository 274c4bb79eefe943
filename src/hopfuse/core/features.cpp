#include "hopfuse/core/features.hpp"

#include <cstring>

#ifdef KOKKOS_ENABLE_CUDA
#include "hopfuse/core/cuda/runtime.hpp"
#endif

namespace hopfuse::detail {
namespace {

template <class Exec>
void copy(const Exec& exec, const MatrixRef<char>& to, const MatrixRef<const char>& from) {
  parallel_for("hopfuse::copy_features", exec, to.rows,
               [=](std::int64_t i) { std::memcpy(to.row(i), from.row(i), to.columns); });
}

#ifdef KOKKOS_ENABLE_CUDA
void copy(const Kokkos::Cuda& exec, const MatrixRef<char>& to, const MatrixRef<const char>& from) {
  if (to.rows == 1 || (to.row_stride == to.columns && from.row_stride == to.columns)) {
    check_cuda(cudaMemcpyAsync(to.data, from.data, to.rows * to.columns, cudaMemcpyDefault,
                               exec.cuda_stream()));
  } else {
    check_cuda(cudaMemcpy2DAsync(to.data, to.row_stride, from.data, from.row_stride, to.columns,
                                 to.rows, cudaMemcpyDefault, exec.cuda_stream()));
  }
}
#endif

}  // namespace

template <class Exec>
void copy_byte_rows(const Exec& exec, const MatrixRef<char>& to,
                    const MatrixRef<const char>& from) {
  copy(exec, to, from);
  exec.fence();
}

#define HOPFUSE_INSTANTIATE(Exec) \
  template void copy_byte_rows(const Exec&, const MatrixRef<char>&, const MatrixRef<const char>&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
