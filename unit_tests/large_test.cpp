// Indices past 2^31. Each test needs 9 to 18 GB, so they are hidden: hopfuse-tests "[large]"

#include "support/backends.hpp"
#include "support/problem.hpp"
#include "support/transfer.hpp"

using hopfuse::detail::allocate;
using namespace support;

BACKEND_TEST("with more than 2^31 edges, each sum of ones is the degree", "[.][large]") {
  USING_EXEC;
  const Exec exec;
  const int nodes = 2200;
  const std::int64_t degree = 1'000'000;
  std::vector<std::int64_t> offsets(nodes + 1);
  for (int v = 0; v <= nodes; ++v) offsets[v] = v * degree;
  const auto neighbors = allocate<std::int32_t*>(exec, "neighbors", offsets.back());
  Kokkos::deep_copy(neighbors, 0);
  upload_to<Exec>(neighbors.data() + offsets[nodes - 1], std::vector<std::int32_t>(degree, 7));
  const hopfuse::Graph<typename Exec::memory_space> graph(exec, upload<Exec>(offsets), neighbors);
  const auto x = allocate<float**>(exec, "x", nodes, 1);
  upload_to<Exec>(x.data(), std::vector<float>(nodes, 1));
  const auto roots = upload<Exec>(first_nodes(nodes));
  const auto out = allocate<float**>(exec, "out", nodes, 1);
  hopfuse::sample_aggregate(exec, graph, x, roots, out, {{-1}, 0, hopfuse::Reduce::sum});
  CHECK((download_matrix<Exec>(out).values == std::vector<double>(nodes, degree)));

  hopfuse::ForwardExtras<float, typename Exec::memory_space> extras;
  extras.samples = hopfuse::make_samples(exec, nodes, {2});
  hopfuse::sample_aggregate(exec, graph, x, roots, out, {{2}, 0}, extras);
  CHECK(download<Exec>(*extras.samples, 1)[0].back() == 7);

  const auto last = upload<Exec>(std::vector{nodes - 1});
  const auto block =
      download<Exec>(hopfuse::sample_exact_blocks(exec, graph, last, {{-1}, 0}, {true}))[0];
  CHECK(block.nodes == std::vector{nodes - 1, 7});
  CHECK(block.edges.back() == offsets.back() - 1);
  const auto samples = hopfuse::make_samples(exec, 1, {3}, {true});
  hopfuse::sample(exec, graph, last, samples, {{3}, 0});
  for (const std::int64_t edge : download<Exec>(samples.edges[0]))
    CHECK(edge / degree == nodes - 1);

  upload_to<Exec>(x.data() + 7, std::vector<float>{2});
  hopfuse::Propagation<float, typename Exec::memory_space>(exec, graph).apply(exec, x, out);
  std::vector<double> sums(nodes, degree);
  sums.back() *= 2;
  CHECK((download_matrix<Exec>(out).values == sums));
}

BACKEND_TEST("the last row of a matrix of more than 2^31 elements is reached", "[.][large]") {
  USING_EXEC;
  const Exec exec;
  const int nodes = 8'700'000;
  const int width = 256;
  const auto graph = hopfuse::graph_from_edges(exec, upload<Exec>(std::vector{nodes - 1}),
                                               upload<Exec>(std::vector{0}), nodes);
  const auto x = allocate<float**>(exec, "x", nodes, width);
  float* const last_row = x.data() + std::int64_t{nodes - 1} * width;
  const auto roots = upload<Exec>(first_nodes(1));
  const auto out = allocate<float**>(exec, "out", 1, width);
  for (const auto path : {hopfuse::KernelPath::fastest, hopfuse::KernelPath::portable}) {
    hopfuse::AggregateOptions options{{3}, 0};
    options.path = path;
    upload_to<Exec>(last_row, std::vector<float>(width, 3));
    hopfuse::sample_aggregate(exec, graph, x, roots, out, options);
    CHECK(download_matrix<Exec>(out).values == std::vector<double>(width, 3));
    hopfuse::sample_aggregate_backward(exec, graph, out, roots, x, options);
    CHECK(download<Exec>(last_row, width) == std::vector<float>(width, 6));
  }

  // One edge to the last row of x, and one from the last row of y.
  const auto both_ends =
      hopfuse::graph_from_edges(exec, upload<Exec>(std::vector{nodes - 1, nodes - 1}),
                                upload<Exec>(std::vector{0, nodes - 1}), nodes);
  const auto y = allocate<float**>(exec, "y", nodes, width);
  hopfuse::Propagation<float, typename Exec::memory_space>(exec, both_ends).apply(exec, x, y);
  CHECK(download<Exec>(y.data(), width) == std::vector<float>(width, 6));
  CHECK(download<Exec>(y.data() + y.size() - width, width) == std::vector<float>(width, 6));
}
