#include "support/problem.hpp"

#include <cmath>
#include <numeric>

#include "support/transfer.hpp"

namespace support {
namespace {

using hopfuse::detail::concat;
using reference::Matrix;

/// Whatever lies between the elements is NaN, so that a stray read shows.
template <class Scalar, class Exec>
Features<Scalar, Exec> upload_matrix(const Matrix& matrix, Layout layout) {
  const std::int64_t rows = matrix.rows;
  const std::int64_t columns = matrix.columns;
  std::int64_t row_stride =
      layout == Layout::padded ? hopfuse::row_pitch<Scalar>(columns) : columns;
  std::int64_t column_stride = 1;
  if (layout == Layout::left) {
    row_stride = 1;
    column_stride = rows;
  } else if (layout == Layout::strided) {
    row_stride = 2 * columns + 3;
    column_stride = 2;
  }
  const Features<Scalar, Exec> view(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("test")),
      Kokkos::LayoutStride(rows, std::max<std::int64_t>(row_stride, 1), columns,
                           std::max<std::int64_t>(column_stride, 1)));
  std::vector<Scalar> flat(view.span(), static_cast<Scalar>(NAN));
  for (std::int64_t i = 0; i < rows; ++i) {
    for (std::int64_t j = 0; j < columns; ++j) {
      flat[i * row_stride + j * column_stride] =
          static_cast<Scalar>(static_cast<hopfuse::RealOf<Scalar>>(matrix(i, j)));
    }
  }
  upload_to<Exec>(view.data(), flat);
  return view;
}

template <class Exec>
auto upload_graph(const Problem& problem) {
  return problem.wide_offsets ? upload<Exec, std::size_t>(problem.graph)
                              : upload<Exec, std::int32_t>(problem.graph);
}

template <class Exec, class Scalar>
Outputs forward_as(const Problem& problem) {
  using Real = hopfuse::RealOf<Scalar>;
  const Exec exec;
  const Matrix poison(static_cast<std::int64_t>(problem.roots.size()), problem.x.columns, NAN);
  const auto out = upload_matrix<Real, Exec>(poison, problem.layout);
  hopfuse::ForwardExtras<Scalar, typename Exec::memory_space> extras;
  if (problem.with_first_hop) extras.first_hop = upload_matrix<Real, Exec>(poison, problem.layout);
  if (problem.with_samples)
    extras.samples = hopfuse::make_samples(exec, poison.rows, problem.fanouts);
  const auto graph = upload_graph<Exec>(problem);
  const auto x = upload_matrix<Scalar, Exec>(problem.x, problem.layout);
  const auto roots = upload<Exec>(problem.roots);
  hopfuse::sample_aggregate(exec, graph, x, roots, out, problem.options(), extras);
  hopfuse::check(exec);
  Outputs outputs{download_matrix<Exec>(out), {}, {}};
  if (extras.first_hop) outputs.first_hop = download_matrix<Exec>(*extras.first_hop);
  if (extras.samples) outputs.samples = download<Exec>(*extras.samples, problem.hops());
  return outputs;
}

template <class Exec, class Scalar>
Matrix backward_as(const Problem& problem, const Matrix& grad_out, const Matrix& grad_x) {
  using Real = hopfuse::RealOf<Scalar>;
  const Exec exec;
  const auto from = upload_matrix<Real, Exec>(grad_out, problem.layout);
  const auto to = upload_matrix<Real, Exec>(grad_x, problem.layout);
  hopfuse::AggregateOptions options = problem.options();
  hopfuse::BackwardExtras<Scalar, typename Exec::memory_space> extras;
  if (problem.reduce == hopfuse::Reduce::max) {
    extras.x = upload_matrix<Scalar, Exec>(problem.x, problem.layout);
  }
  if (problem.with_first_hop) extras.grad_first_hop = from;
  if (problem.with_samples) {
    extras.samples = hopfuse::make_samples(exec, grad_out.rows, problem.fanouts);
    const reference::Padded padded = reference::pad(problem.forest(), problem.fanouts);
    for (int hop = 0; hop < problem.hops(); ++hop) {
      upload_to<Exec>(extras.samples->hops[hop].data(), padded[hop]);
    }
    // Only the saved ids can now give the right gradient.
    options.seed = ~problem.seed;
  }
  const auto graph = upload_graph<Exec>(problem);
  const auto roots = upload<Exec>(problem.roots);
  hopfuse::sample_aggregate_backward(exec, graph, from, roots, to, options, extras);
  hopfuse::check(exec);
  return download_matrix<Exec>(to);
}

int below(Random& random, int bound) { return static_cast<int>(random() % bound); }

template <class T>
T one_of(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[below(random, static_cast<int>(choices.size()))];
}

}  // namespace

template <class Exec>
Outputs run_forward(const Problem& problem) {
  if (problem.storage == Storage::float64) return forward_as<Exec, double>(problem);
  if (problem.storage == Storage::bfloat16) return forward_as<Exec, hopfuse::BFloat16>(problem);
  return forward_as<Exec, float>(problem);
}

template <class Exec>
Matrix run_backward(const Problem& problem, const Matrix& grad_out, const Matrix& grad_x) {
  if (problem.storage == Storage::float64)
    return backward_as<Exec, double>(problem, grad_out, grad_x);
  if (problem.storage == Storage::float32)
    return backward_as<Exec, float>(problem, grad_out, grad_x);
  return backward_as<Exec, hopfuse::BFloat16>(problem, grad_out, grad_x);
}

#define HOPFUSE_INSTANTIATE(Exec)                     \
  template Outputs run_forward<Exec>(const Problem&); \
  template Matrix run_backward<Exec>(const Problem&, const Matrix&, const Matrix&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

Problem::Problem(reference::Graph rows, Matrix features, std::vector<std::int32_t> root_ids,
                 std::vector<int> hop_fanouts)
    : graph(std::move(rows)),
      x(std::move(features)),
      roots(std::move(root_ids)),
      fanouts(std::move(hop_fanouts)) {}

hopfuse::AggregateOptions Problem::options() const {
  return {fanouts, seed, reduce, replace, deterministic, budget, sharing, path};
}

reference::Forest Problem::forest() const {
  return reference::sample(graph, roots, {fanouts, seed, replace});
}

Matrix Problem::expected() const {
  return reference::aggregate(forest(), hops(), for_oracle(reduce), x);
}

std::string Problem::describe() const {
  std::string text =
      concat(graph.nodes(), " nodes, ", roots.size(), " roots, width ", x.columns, ", fanouts");
  for (const int fanout : fanouts) text += concat(' ', fanout);
  return concat(text, ", reduce ", int(reduce), ", replace ", replace, ", deterministic ",
                deterministic, ", budget ", budget.value_or(0), ", sharing ", int(sharing),
                ", path ", int(path), ", storage ", int(storage), ", layout ", int(layout),
                ", first hop ", with_first_hop, ", samples ", with_samples);
}

Matrix random_matrix(Random& random, std::int64_t rows, std::int64_t columns) {
  Matrix matrix(rows, columns);
  for (double& value : matrix.values) value = (below(random, 65) - 32) / 16.0;
  return matrix;
}

reference::Graph random_graph(Random& random, int nodes, int typical_degree, double empty_share) {
  std::vector<std::vector<std::int32_t>> rows(nodes);
  for (auto& row : rows) {
    if (below(random, 1000) < 1000 * empty_share) continue;
    const int longest = below(random, 20) == 0 ? 12 * typical_degree : 2 * typical_degree;
    row = random_roots(random, 1 + below(random, longest), nodes);
  }
  return reference::graph_of_rows(rows);
}

std::vector<std::int32_t> random_roots(Random& random, int count, int nodes) {
  std::vector<std::int32_t> roots(count);
  for (std::int32_t& root : roots) root = below(random, nodes);
  return roots;
}

std::vector<std::int32_t> first_nodes(int count) {
  std::vector<std::int32_t> nodes(count);
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

Problem random_problem(Random& random) {
  using hopfuse::KernelPath, hopfuse::Reduce, hopfuse::Sharing;
  const int nodes = one_of(random, {1, 7, 61, 301, 5003});
  const int hops = 1 + below(random, hopfuse::max_hops);
  const int degree = hops > 2 ? one_of(random, {1, 3}) : one_of(random, {2, 8, 30});
  std::vector<int> fanouts(hops);
  double leaves = 1;
  for (int& fanout : fanouts) {
    fanout =
        hops > 2 ? one_of(random, {1, 2, 3, 5, -1}) : one_of(random, {1, 3, 10, 15, 33, 70, -1});
    if (below(random, 40) == 0) fanout = 0;
    leaves *= fanout < 0 ? 2 * degree : std::max(fanout, 1);
  }
  const int width = one_of(random, {1, 3, 7, 8, 16, 41, 100, 143, nodes > 301 ? 32 : 602});
  // The oracle is slow, so large trees get few roots.
  const int roots = static_cast<int>(
      std::min<double>(one_of(random, {1, 5, 64, 700, 9000}), 1 + 4e5 / leaves / width));
  reference::Graph graph = random_graph(random, nodes, degree, one_of(random, {0.0, 0.1, 0.6}));
  Matrix x = random_matrix(random, nodes, width);
  Problem problem(std::move(graph), std::move(x), random_roots(random, roots, nodes), fanouts);
  problem.seed = random();
  problem.reduce = one_of(random, {Reduce::mean, Reduce::mean, Reduce::sum, Reduce::max});
  problem.replace = below(random, 3) == 0;
  problem.deterministic = below(random, 3) == 0;
  if (below(random, 4) == 0) problem.budget = 200'000 + 100 * nodes + 32 * roots;
  problem.sharing = one_of(random, {Sharing::automatic, Sharing::never, Sharing::always});
  problem.path = one_of(random, {KernelPath::fastest, KernelPath::fastest, KernelPath::portable});
  problem.storage = one_of(random, {Storage::float32, Storage::float64, Storage::bfloat16});
  problem.layout = one_of(
      random, {Layout::padded, Layout::padded, Layout::right, Layout::left, Layout::strided});
  problem.wide_offsets = below(random, 2) == 0;
  problem.with_first_hop = below(random, 4) == 0;
  problem.with_samples =
      below(random, 3) == 0 && std::count(fanouts.begin(), fanouts.end(), -1) == 0;
  return problem;
}

}  // namespace support
