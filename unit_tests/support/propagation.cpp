#include "support/propagation.hpp"

#include "support/matrices.hpp"

namespace support {
namespace {

using reference::Matrix;

template <class Exec, class Scalar>
Matrix product_as(const Product& product) {
  using Real = hopfuse::RealOf<Scalar>;
  using Space = typename Exec::memory_space;
  const Exec exec;
  const hopfuse::Graph<Space> graph(exec, upload<Exec>(product.graph.offsets),
                                    upload<Exec>(product.graph.neighbors), product.columns);
  const auto weights = upload<Exec>(product.graph.weights);
  const hopfuse::Propagation<Real, Space> plan(exec, graph, product.options, weights);
  const auto x = upload_matrix<Scalar, Exec>(product.x, product.layout);
  const auto y = upload_matrix<Real, Exec>(product.before(), product.layout);
  if (product.options.permuted) {
    const auto permuted_x = upload_matrix<Scalar, Exec>(product.x, product.layout);
    const auto permuted_y = upload_matrix<Real, Exec>(product.before(), product.layout);
    plan.permute(exec, x, permuted_x);
    plan.permute(exec, y, permuted_y);
    plan.apply(exec, permuted_x, permuted_y, product.apply);
    plan.unpermute(exec, permuted_y, y);
  } else {
    plan.apply(exec, x, y, product.apply);
  }
  exec.fence();
  hopfuse::detail::require(download<Exec>(weights) == product.graph.weights &&
                               download<Exec>(graph).neighbors == product.graph.neighbors,
                           "the caller's arrays have changed");
  return download_matrix<Exec>(y);
}

}  // namespace

template <class Exec>
Matrix run_product(const Product& product) {
  if (product.storage == Storage::float64) return product_as<Exec, double>(product);
  if (product.storage == Storage::bfloat16) return product_as<Exec, hopfuse::BFloat16>(product);
  return product_as<Exec, float>(product);
}

#define HOPFUSE_INSTANTIATE(Exec) template Matrix run_product<Exec>(const Product&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

Matrix Product::before() const {
  const int rows = apply.transposed ? columns.value_or(graph.nodes()) : graph.nodes();
  Random random(1);
  return apply.accumulate ? random_matrix(random, rows, x.columns) : Matrix(rows, x.columns, NAN);
}

Matrix Product::expected() const {
  reference::Graph matrix = normalize(graph, static_cast<reference::Norm>(options.norm));
  if (apply.transposed) matrix = transpose(matrix, columns.value_or(graph.nodes()));
  Matrix y = multiply(matrix, x, options.reduce == hopfuse::Reduce::max);
  const Matrix earlier = before();
  for (std::size_t i = 0; apply.accumulate && i < y.values.size(); ++i)
    y.values[i] += earlier.values[i];
  return y;
}

std::string Product::describe() const {
  return hopfuse::detail::concat(
      graph.nodes(), " x ", columns.value_or(graph.nodes()), ", ", graph.neighbors.size(),
      " edges, weighted ", !graph.weights.empty(), ", width ", x.columns, ", norm ",
      int(options.norm), ", reduce ", int(options.reduce), ", algorithm ", int(options.algorithm),
      ", order ", int(options.order), ", permuted ", options.permuted, ", path ", int(options.path),
      ", transposed ", apply.transposed, ", accumulate ", apply.accumulate, ", storage ",
      int(storage), ", layout ", int(layout));
}

Product random_product(Random& random) {
  using hopfuse::Algorithm, hopfuse::KernelPath;
  const int rows = one_of(random, {1, 2, 7, 61, 301, 2003});
  const bool square = below(random, 4) > 0;
  const int columns = square ? rows : one_of(random, {1, 10, 333});
  Product product{random_graph(random, rows, one_of(random, {1, 4, rows > 301 ? 8 : 150}),
                               one_of(random, {0.0, 0.1, 0.6})),
                  {}};
  reference::Graph& graph = product.graph;
  for (std::int32_t& neighbor : graph.neighbors) neighbor = below(random, columns);
  hopfuse::PropagationOptions& options = product.options;
  options.norm = static_cast<hopfuse::Norm>(below(random, square ? 3 : 2));
  if (below(random, 2) == 0) {
    graph.weights =
        random_matrix(random, static_cast<std::int64_t>(graph.neighbors.size()), 1).values;
    for (double& weight : graph.weights) weight += options.norm == hopfuse::Norm::gcn ? 2.5 : 0;
  }
  options.algorithm = static_cast<Algorithm>(below(random, 5));
  if (options.algorithm != Algorithm::strassen && below(random, 4) == 0) {
    options.reduce = hopfuse::Reduce::max;
  } else {
    product.apply.transposed = options.with_transpose = below(random, 3) == 0;
  }
  if (square && below(random, 2) == 0) {
    options.order = static_cast<hopfuse::NodeOrder>(below(random, 7));
    options.permuted = below(random, 2) == 0;
  }
  options.path = one_of(random, {KernelPath::fastest, KernelPath::fastest, KernelPath::portable});
  product.apply.accumulate = below(random, 3) == 0;
  product.columns = columns;
  product.storage = one_of(random, {Storage::float32, Storage::float64, Storage::bfloat16});
  product.layout = one_of(random, {Layout::padded, Layout::right, Layout::left, Layout::strided});
  product.x = random_matrix(random, product.apply.transposed ? rows : columns,
                            one_of(random, {1, 2, 3, 7, 16, 41, 64, 143, rows > 61 ? 32 : 602}));
  return product;
}

}  // namespace support
