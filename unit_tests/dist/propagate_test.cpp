#include "dist/parts.hpp"
#include "support/propagation.hpp"

using namespace support;

namespace {

template <class Exec, class Scalar = float>
reference::Matrix own_product(const hopfuse::Ranks& ranks, const Product& product, Part rows,
                              std::optional<std::size_t> halo_bytes = std::nullopt) {
  using Real = hopfuse::RealOf<Scalar>;
  const Exec exec;
  const int columns = product.columns.value_or(product.graph.nodes());
  const reference::Graph own = rows.of(product.graph);
  const hopfuse::dist::Propagation<Real, typename Exec::memory_space> plan(
      exec, {ranks, upload_rows<Exec>(own, columns)}, product.options, upload<Exec>(own.weights));
  const Part sources = columns == product.graph.nodes() ? rows : even_part(ranks, columns);
  const auto y = upload_matrix<Real, Exec>(rows.of(product.before()), product.layout);
  plan.apply(exec, upload_matrix<Scalar, Exec>(sources.of(product.x), product.layout), y,
             {product.apply.accumulate, halo_bytes});
  return download_matrix<Exec>(y);
}

}  // namespace

BACKEND_TEST("random partitioned products match the oracle", "[dist]") {
  USING_EXEC;
  const auto ranks = world();
  for (int trial = 0; trial < 200; ++trial) {
    Random random(9000 + trial);
    Product product = random_product(random);
    if (product.apply.transposed) continue;
    product.options.permuted = false;
    INFO("trial " << trial << ": " << product.describe());
    const Part rows = random_part(random, ranks, product.graph.nodes());
    const auto halo_bytes = one_of<std::size_t>(random, {1, 20'000, 1 << 30});
    const auto run = product.storage == Storage::float64   ? own_product<Exec, double>
                     : product.storage == Storage::float32 ? own_product<Exec, float>
                                                           : own_product<Exec, hopfuse::BFloat16>;
    CHECK(distance(run(ranks, product, rows, halo_bytes), rows.of(product.expected())) <=
          (product.storage == Storage::float64 ? 1e-11 : 1e-4));
  }
}

BACKEND_TEST("a product sends only the rows that are read", "[dist]") {
  USING_EXEC;
  const auto ranks = world();
  std::vector<std::vector<std::int32_t>> ring(400);
  for (int v = 0; v < 400; ++v) ring[v] = {(v + 1) % 400, (v + 1) % 400, v};
  const Product product{reference::graph_of_rows(ring), reference::Matrix(400, 4096, 1)};
  const Part rows = even_part(ranks, 400);
  CHECK(distance(own_product<Exec>(ranks, product, rows), rows.of(product.expected())) == 0);
  CHECK(ranks.bytes_sent() / 16384 == (ranks.size() > 1 ? 1 : 0));
}

BACKEND_TEST("a row sum that gcn cannot take is named by its node on every rank", "[dist]") {
  USING_EXEC;
  const auto ranks = world();
  Product product{reference::graph_of_rows({{1}, {0}, {3}, {2}}), reference::Matrix(4, 1)};
  product.graph.weights = {1, 1, 1, -2};
  product.options.norm = hopfuse::Norm::gcn;
  CHECK_ERROR(own_product<Exec>(ranks, product, even_part(ranks, 4)),
              "the row of node 3 sums to -1");
}
