#include <cusparse.h>

#include <cmath>

#include "cusparse.hpp"
#include "hopfuse/core/cuda/runtime.hpp"

namespace bench {
namespace {

using namespace hopfuse::detail;

void check(cusparseStatus_t status) {
  require(status == CUSPARSE_STATUS_SUCCESS, "cuSPARSE: ", cusparseGetErrorString(status));
}

template <class Handle, class Destroy, class Create>
auto make(Destroy destroy, const Create& create) {
  Handle handle = nullptr;
  check(create(&handle));
  return std::shared_ptr<std::remove_pointer_t<Handle>>(handle, destroy);
}

auto describe(const Features<float>& matrix) {
  return make<cusparseDnMatDescr_t>(cusparseDestroyDnMat, [&](auto* made) {
    return cusparseCreateDnMat(made, matrix.extent(0), matrix.extent(1), matrix.stride(0),
                               matrix.data(), CUDA_R_32F, CUSPARSE_ORDER_ROW);
  });
}

}  // namespace

double time_cusparse(const hopfuse::Graph<Space>& graph, const Features<float>& x,
                     const Features<float>& y) {
  const Exec exec;
  const Csr csr = graph.csr();
  const auto offsets = allocate<int*>(exec, "offsets", csr.rows + 1);
  const auto ones = allocate<float*>(exec, "ones", csr.edges);
  parallel_for(
      "narrow offsets", exec, csr.rows + 1,
      KOKKOS_LAMBDA(std::int64_t v) { offsets(v) = static_cast<int>(csr.offset(v)); });
  Kokkos::deep_copy(exec, ones, 1.0F);
  const auto library = make<cusparseHandle_t>(cusparseDestroy, cusparseCreate);
  check(cusparseSetStream(library.get(), exec.cuda_stream()));
  const auto from = describe(x);
  const auto to = describe(y);
  const float one = 1;
  const float zero = 0;
  // Kokkos 3 gives most of L1 to shared memory for the whole device, which would slow cuSPARSE.
  cudaFuncCache preference = cudaFuncCachePreferNone;
  check_cuda(cudaDeviceGetCacheConfig(&preference));
  check_cuda(cudaDeviceSetCacheConfig(cudaFuncCachePreferNone));
  double best = INFINITY;
  for (const auto algorithm :
       {CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3, CUSPARSE_SPMM_CSR_ALG1}) {
    const auto matrix = make<cusparseSpMatDescr_t>(cusparseDestroySpMat, [&](auto* made) {
      return cusparseCreateCsr(made, csr.rows, csr.columns, csr.edges, offsets.data(),
                               const_cast<int*>(csr.neighbors), ones.data(), CUSPARSE_INDEX_32I,
                               CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
    });
    const auto step = [&](auto function, auto last) {
      check(function(library.get(), CUSPARSE_OPERATION_NON_TRANSPOSE,
                     CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix.get(), from.get(), &zero,
                     to.get(), CUDA_R_32F, algorithm, last));
    };
    std::size_t bytes = 0;
    step(cusparseSpMM_bufferSize, &bytes);
    const auto buffer = allocate<char*>(exec, "cuSPARSE's buffer", bytes);
    step(cusparseSpMM_preprocess, buffer.data());
    const auto call = [&](int /*i*/) { step(cusparseSpMM, buffer.data()); };
    call(0);
    // One that is far behind is not worth its 31 calls.
    if (seconds_of([&] { call(0); }) < 1.3 * best + 20e-6)
      best = std::min(best, median_seconds(call));
  }
  check_cuda(cudaDeviceSetCacheConfig(preference));
  return best;
}

}  // namespace bench
