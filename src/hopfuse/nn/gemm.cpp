// Apart from the layers, since Kokkos Kernels' headers are slow to compile.

#include <KokkosBlas3_gemm.hpp>

#include "hopfuse/nn/matrix.hpp"

namespace hopfuse::nn {
namespace {

using detail::MatrixRef;

/// The same entries with the layout that Kokkos Kernels hands to BLAS. LayoutLeft transposes them.
template <class Layout, class Exec>
auto as_view(const MatrixRef<float>& m) {
  using View = Kokkos::View<float**, Layout, Kokkos::Device<Exec, typename Exec::memory_space>>;
  const std::int64_t pitch = detail::max(m.row_stride, m.columns);
  const std::pair<std::int64_t, std::int64_t> used(0, m.columns);
  if constexpr (std::is_same_v<Layout, Kokkos::LayoutRight>) {
    return Kokkos::subview(View(m.data, m.rows, pitch), Kokkos::ALL, used);
  } else {
    return Kokkos::subview(View(m.data, pitch, m.rows), used, Kokkos::ALL);
  }
}

template <class Layout, class Exec>
void run([[maybe_unused]] const Exec& exec, const char* mode, const MatrixRef<float>& a,
         const MatrixRef<float>& b, float beta, const MatrixRef<float>& c) {
  const auto left = as_view<Layout, Exec>(a);
  const auto right = as_view<Layout, Exec>(b);
  const auto result = as_view<Layout, Exec>(c);
#if KOKKOS_VERSION >= 30600
  KokkosBlas::gemm(exec, "N", mode, 1.0F, left, right, beta, result);
#elif defined(KOKKOSKERNELS_ENABLE_TPL_CUBLAS)
  // This version takes no instance, so the stream goes to its handle directly.
  const auto use_stream = [](cudaStream_t stream) {
    cublasSetStream(KokkosBlas::Impl::CudaBlasSingleton::singleton().handle, stream);
  };
  if constexpr (!detail::is_host<Exec>) use_stream(exec.cuda_stream());
  KokkosBlas::gemm("N", mode, 1.0F, left, right, beta, result);
  if constexpr (!detail::is_host<Exec>) use_stream(nullptr);
#else
  static_assert(detail::is_host<Exec>, "hopfuse needs Kokkos Kernels 3.6 or later, or its cuBLAS");
  KokkosBlas::gemm("N", mode, 1.0F, left, right, beta, result);
#endif
}

}  // namespace

template <class Exec>
void gemm(const Exec& exec, Transpose transpose, const Matrix<Exec>& a, const Matrix<Exec>& b,
          const Matrix<Exec>& c, bool accumulate) {
  const auto first = detail::matrix_ref<float>(a);
  const auto second = detail::matrix_ref<float>(b);
  const auto result = detail::matrix_ref<float>(c);
  const auto left = transpose == Transpose::first ? first.transposed() : first;
  const auto right = transpose == Transpose::second ? second.transposed() : second;
  detail::require(left.columns == right.rows && left.columns > 0 && left.rows == result.rows &&
                      right.columns == result.columns,
                  "cannot multiply ", left.rows, " x ", left.columns, " by ", right.rows, " x ",
                  right.columns, " into ", result.rows, " x ", result.columns);
  if (result.empty()) return;
  detail::require(
      first.column_stride == 1 && second.column_stride == 1 && result.column_stride == 1,
      "gemm needs row-major Views");
  const float beta = accumulate ? 1 : 0;
  if (transpose == Transpose::first) {
    // As c' = b' a. Asked for a' b, Kokkos Kernels would add small results with atomics.
    run<Kokkos::LayoutLeft>(exec, "T", second, first, beta, result);
  } else {
    run<Kokkos::LayoutRight>(exec, transpose == Transpose::second ? "T" : "N", first, second, beta,
                             result);
  }
}

#define HOPFUSE_INSTANTIATE(Exec)                                                      \
  template void gemm(const Exec&, Transpose, const Matrix<Exec>&, const Matrix<Exec>&, \
                     const Matrix<Exec>&, bool);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::nn
