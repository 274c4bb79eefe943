#include <cmath>

#include "support/backends.hpp"
#include "support/events.hpp"
#include "support/problem.hpp"
#include "support/transfer.hpp"

using hopfuse::make_features;
using hopfuse::sample_aggregate;
using hopfuse::sample_aggregate_backward;
using namespace support;
using Ids = std::vector<std::int32_t>;

namespace {

/// A cycle of three nodes with features of 1.
template <class Exec>
struct Triangle {
  using Matrix = Kokkos::View<float**, Kokkos::LayoutRight, typename Exec::memory_space>;
  Exec exec;
  hopfuse::Graph<typename Exec::memory_space> graph =
      upload<Exec>(reference::graph_of_rows({{1}, {2}, {0}}));
  Matrix x = ones(3, 4);
  Matrix out = ones(2, 4);
  Vector<std::int32_t, Exec> roots = upload<Exec>(Ids{0, 1});
  hopfuse::AggregateOptions options{{2, 2}, 0};

  static Matrix ones(int rows, int columns) {
    const Matrix matrix("ones", rows, columns);
    upload_to<Exec>(matrix.data(), std::vector<float>(matrix.size(), 1));
    return matrix;
  }
};

}  // namespace

TEST_CASE("fanouts past the limits are refused", "[interface]") {
  CHECK_ERROR(hopfuse::Fanouts({15, 4097}), "the fanout of hop 2 is 4097");
  CHECK_ERROR(hopfuse::Fanouts({-2}), "the fanout of hop 1 is -2");
  CHECK_ERROR(hopfuse::Fanouts({1, 1, 1, 1, 1}), "there are 5 fanouts");
  CHECK_ERROR(hopfuse::Fanouts(std::vector<int>()), "there are 0 fanouts");
  static_assert(!std::is_default_constructible_v<hopfuse::Seed>);
}

TEST_CASE("bfloat16 rounds to nearest, ties to even", "[interface]") {
  const auto rounded = [](float value) { return static_cast<float>(hopfuse::BFloat16(value)); };
  CHECK(rounded(1 + 0x1p-8F) == 1);
  CHECK(rounded(1 + 0x3p-8F) == 1 + 0x1p-6F);
  CHECK(rounded(1 + 0x1p-8F + 0x1p-20F) == 1 + 0x1p-7F);
  CHECK(rounded(-INFINITY) == -INFINITY);
  CHECK(std::isnan(rounded(NAN)));
}

TEST_CASE("rows are padded only where that is cheap", "[interface]") {
  CHECK(hopfuse::row_pitch<float>(602) == 608);
  CHECK(hopfuse::row_pitch<float>(100) == 100);
  CHECK(hopfuse::row_pitch<float>(7) == 8);
  CHECK(hopfuse::row_pitch<float>(1) == 1);
}

BACKEND_TEST("mismatched shapes are refused", "[interface]") {
  USING_EXEC;
  const Triangle<Exec> t;
  CHECK_ERROR(sample_aggregate(t.exec, t.graph, t.ones(2, 4), t.roots, t.out, t.options),
              "x has 2 rows, but there are 3 nodes");
  CHECK_ERROR(sample_aggregate(t.exec, t.graph, t.x, t.roots, t.ones(5, 4), t.options),
              "out has 5 rows, but there are 2 roots");
  CHECK_ERROR(sample_aggregate(t.exec, t.graph, t.x, t.roots, t.ones(2, 3), t.options),
              "out has 3 columns, but must have 4");
  CHECK_ERROR(sample_aggregate_backward(t.exec, t.graph, t.out, t.roots, t.ones(3, 9), t.options),
              "grad_x has 9 columns");
  CHECK_ERROR(sample_aggregate_backward(t.exec, t.graph, t.out, t.roots, t.x,
                                        {{2}, 0, hopfuse::Reduce::max}),
              "needs the features");
  hopfuse::ForwardExtras<float, typename Exec::memory_space> extras;
  extras.samples = hopfuse::make_samples(t.exec, 2, {2, 3});
  CHECK_ERROR(sample_aggregate(t.exec, t.graph, t.x, t.roots, t.out, t.options, extras),
              "samples.hops[1] has 6 columns, but must have 4");
}

BACKEND_TEST("an output may lie beside the input, but not on it", "[interface]") {
  USING_EXEC;
  const Triangle<Exec> t;
  const auto both = t.ones(3, 8);
  const auto columns = [&](int first) {
    return Kokkos::subview(both, Kokkos::ALL, std::pair(first, first + 4));
  };
  const auto roots = upload<Exec>(first_nodes(3));
  const hopfuse::AggregateOptions twice{{2}, 0, hopfuse::Reduce::sum, true};
  CHECK_ERROR(sample_aggregate(t.exec, t.graph, columns(0), roots, columns(3), twice),
              "out overlaps x");
  sample_aggregate(t.exec, t.graph, columns(0), roots, columns(4), twice);
  CHECK(download_matrix<Exec>(columns(0)).values == std::vector<double>(12, 1));
  CHECK(download_matrix<Exec>(columns(4)).values == std::vector<double>(12, 2));
}

BACKEND_TEST("a root out of range is reported and never followed", "[interface]") {
  USING_EXEC;
  Triangle<Exec> t;
  for (const std::vector<int>& fanouts : {std::vector{2, 2}, {-1}, {0}}) {
    for (const auto sharing : {hopfuse::Sharing::never, hopfuse::Sharing::always}) {
      for (const std::int32_t bad : {3, -1, 2'000'000'000}) {
        t.options = {fanouts, 0};
        t.options.sharing = sharing;
        const auto roots = upload<Exec>(Ids{0, bad});
        const auto out = t.ones(2, 4);
        const std::string message =
            "roots[1] is " + std::to_string(bad) + ", but the graph has 3 nodes";
        CHECK_ERROR(
            (sample_aggregate(t.exec, t.graph, t.x, roots, out, t.options), hopfuse::check(t.exec)),
            message);
        const double written = download_matrix<Exec>(out)(1, 3);
        CHECK((hopfuse::detail::is_host<Exec> ? written == 1 : std::isnan(written)));
        const auto grad_x = t.ones(3, 4);
        CHECK_ERROR((sample_aggregate_backward(t.exec, t.graph, t.out, roots, grad_x, t.options),
                     hopfuse::check(t.exec)),
                    message);
        CHECK_NOTHROW(hopfuse::check(t.exec));
      }
    }
  }
}

BACKEND_TEST("a saved id out of range is reported and never followed", "[interface]") {
  USING_EXEC;
  const Triangle<Exec> t;
  hopfuse::BackwardExtras<float, typename Exec::memory_space> extras;
  extras.samples = hopfuse::make_samples(t.exec, 2, {1});
  upload_to<Exec>(extras.samples->hops[0].data(), Ids{1, 77});
  CHECK_ERROR((sample_aggregate_backward(t.exec, t.graph, t.out, t.roots, t.x, {{1}, 0}, extras),
               hopfuse::check(t.exec)),
              "the samples of roots[1] hold 77");
}

BACKEND_TEST("what memory cannot hold is refused", "[interface]") {
  USING_EXEC;
  Triangle<Exec> t;
  CHECK_ERROR(hopfuse::make_samples(t.exec, 1000, {4096, 4096, 4096}),
              "memory for the padded samples: 275 TB needed");
  CHECK_ERROR(hopfuse::make_samples(t.exec, 1, {5, -1}), "padded samples need a fixed fanout");
  CHECK_ERROR(make_features<float>(t.exec, "x", std::int64_t{1} << 40, std::int64_t{1} << 40),
              "memory for x");
  t.options = {{4096, 4096}, 0, hopfuse::Reduce::mean, true};
  t.options.workspace_budget = 100;
  CHECK_ERROR(sample_aggregate(t.exec, t.graph, t.x, t.roots, t.out, t.options),
              "but the budget is 100");
}

BACKEND_TEST("the workspace stays within its budget, and a warm call allocates nothing",
             "[interface]") {
  USING_EXEC;
  const Exec exec;
  const auto data = hopfuse::generate(exec, hopfuse::shape_like("arxiv", 0.3));
  const auto x = std::get<1>(data.x);
  const auto grad_x = make_features<float>(exec, "grad_x", x.extent(0), x.extent(1));
  hopfuse::copy_features(exec, grad_x, x);
  for (const int batch : {1024, data.graph.num_nodes()}) {
    for (const std::size_t budget : {std::size_t{2'000'000}, std::size_t{1} << 30}) {
      const auto roots = upload<Exec>(first_nodes(batch));
      const auto out = make_features<float>(exec, "out", batch, x.extent(1));
      hopfuse::AggregateOptions options{{15, 10}, 1};
      options.workspace_budget = budget;
      const auto step = [&] {
        sample_aggregate(exec, data.graph, x, roots, out, options);
        sample_aggregate_backward(exec, data.graph, out, roots, grad_x, options);
      };
      hopfuse::release_workspace(exec);
      CHECK(hopfuse::workspace_bytes(exec) == 0);
      step();
      CHECK(hopfuse::workspace_bytes(exec) <= budget);
      Events::watch(step);
      hopfuse::check(exec);
      CHECK(Events::allocations == 0);
      CHECK(Events::saw("hopfuse::gather"));
      for (const std::string& label : Events::kernels) CHECK(label.rfind("hopfuse::", 0) == 0);
      // With every node as a root and room to spare, sharing is chosen without being asked for.
      if (batch > 1024 && budget > 2'000'000) CHECK(Events::saw("hopfuse::number_frontier"));
    }
  }
}

BACKEND_TEST("a seed in a View is read when the kernel runs", "[interface]") {
  USING_EXEC;
  Random random(8);
  const auto rows = random_graph(random, 50, 20, 0);
  const Exec exec;
  const Kokkos::View<std::uint64_t, typename Exec::memory_space> seed("seed");
  const hopfuse::AggregateOptions options{{3}, seed};
  upload_to<Exec>(seed.data(), std::vector<std::uint64_t>{42});
  hopfuse::ForwardExtras<float, typename Exec::memory_space> extras;
  extras.samples = hopfuse::make_samples(exec, 50, {3});
  const auto none = make_features<float>(exec, "none", 50, 0);
  sample_aggregate(exec, upload<Exec>(rows), none, upload<Exec>(first_nodes(50)), none, options,
                   extras);
  CHECK(download<Exec>(*extras.samples, 1) ==
        reference::pad(reference::sample(rows, first_nodes(50), {{3}, 42}), {3}));
}
