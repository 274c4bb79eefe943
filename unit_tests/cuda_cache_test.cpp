// Features that stay in pinned host memory.

#include "support/catch.hpp"
#include "support/matrices.hpp"

using namespace support;
using Exec = Kokkos::Cuda;
using Space = Kokkos::CudaSpace;
using Pinned = Kokkos::CudaHostPinnedSpace;

namespace {

template <class Scalar>
hopfuse::Features<Scalar, Pinned> pinned_copy(const reference::Matrix& matrix, Layout layout) {
  const auto host = upload_matrix<Scalar, Kokkos::DefaultHostExecutionSpace>(matrix, layout);
  const hopfuse::Features<Scalar, Pinned> x("test", host.layout());
  std::copy_n(host.data(), host.span(), x.data());
  return x;
}

template <class Scalar>
reference::Matrix through_cache(const Problem& problem, std::size_t bytes) {
  const Exec exec;
  const auto graph = upload_indexed<Exec>(problem.graph);
  const auto x = pinned_copy<Scalar>(problem.x, problem.layout);
  const hopfuse::RowCache<Space> cache(exec, graph, x, bytes);
  const auto out = hopfuse::make_features<hopfuse::RealOf<Scalar>>(
      exec, "out", problem.roots.size(), problem.x.columns);
  const auto times = upload<Exec>(problem.root_times);
  hopfuse::AggregateOptions options = problem.options();
  options.time = time_rule(problem, times);
  hopfuse::sample_aggregate(exec, graph, x, upload<Exec>(problem.roots), out, options,
                            {std::nullopt, std::nullopt, &cache});
  hopfuse::check(exec);
  return download_matrix<Exec>(out);
}

}  // namespace

TEST_CASE("random calls through a cache match the oracle", "[cuda]") {
  for (int trial = 0; trial < 120; ++trial) {
    Random random(6000 + trial);
    const Problem problem = random_problem(random);
    const std::size_t bytes = problem.x.values.size() * one_of(random, {0, 1, 1, 100});
    INFO("trial " << trial << ": " << problem.describe());
    const auto call = problem.storage == Storage::float64   ? through_cache<double>
                      : problem.storage == Storage::float32 ? through_cache<float>
                                                            : through_cache<hopfuse::BFloat16>;
    REQUIRE(distance(call(problem, bytes), problem.expected()) <= problem.tolerance());
  }
}

TEST_CASE("the most-read rows come from the cache, and the others from the host", "[cuda]") {
  const Exec exec;
  const auto graph = upload<Exec>(reference::graph_of_rows({{2}, {2}, {0}, {2}}));
  const auto x = pinned_copy<float>(reference::Matrix(4, 4, 1), Layout::padded);
  const hopfuse::RowCache<Space> cache(exec, graph, x, 31);
  CHECK(cache.rows() == 1);
  CHECK(cache.share_of_edges() == 0.75);
  std::fill_n(x.data(), 16, 5.0F);
  const auto out = hopfuse::make_features<float>(exec, "out", 2, 4);
  const auto roots = upload<Exec>(std::vector{1, 2});
  const auto call = [&](const auto& features) {
    hopfuse::sample_aggregate(exec, graph, features, roots, out, {{1}, 0},
                              {std::nullopt, std::nullopt, &cache});
    hopfuse::check(exec);
  };
  call(x);
  CHECK(download_matrix<Exec>(out).values == std::vector<double>{1, 1, 1, 1, 5, 5, 5, 5});
  CHECK_ERROR(call(pinned_copy<float>(reference::Matrix(4, 4), Layout::padded)),
              "made from other features");
}
