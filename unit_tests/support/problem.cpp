#include "support/problem.hpp"

#include <cmath>
#include <numeric>

#include "support/matrices.hpp"

namespace support {
namespace {

using hopfuse::detail::concat;
using reference::Matrix;

template <class Exec>
struct Uploaded {
  hopfuse::Graph<typename Exec::memory_space> graph;
  Vector<std::int32_t, Exec> roots;
  Vector<std::int64_t, Exec> root_times;
  hopfuse::AggregateOptions options;

  explicit Uploaded(const Problem& problem)
      : graph(problem.wide_offsets ? upload_indexed<Exec, std::size_t>(problem.graph)
                                   : upload_indexed<Exec, std::int32_t>(problem.graph)),
        roots(upload<Exec>(problem.roots)),
        root_times(upload<Exec>(problem.root_times)),
        options(problem.options()) {
    options.time = time_rule(problem, root_times);
  }
};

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
  const Uploaded<Exec> call(problem);
  const auto x = upload_matrix<Scalar, Exec>(problem.x, problem.layout);
  hopfuse::sample_aggregate(exec, call.graph, x, call.roots, out, call.options, extras);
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
  Uploaded<Exec> call(problem);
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
    call.options.seed = ~problem.seed;
  }
  hopfuse::sample_aggregate_backward(exec, call.graph, from, call.roots, to, call.options, extras);
  hopfuse::check(exec);
  return download_matrix<Exec>(to);
}

void choose_rule(Random& random, Problem& problem) {
  reference::Graph& graph = problem.graph;
  add_edge_data(random, graph);
  if (below(random, 2) == 0) std::replace(graph.weights.begin(), graph.weights.end(), 0.0, 1e-20);
  if (below(random, 8) == 0) std::sort(graph.times.begin(), graph.times.end());
  problem.weighted = below(random, 2) == 0;
  if (below(random, 4) == 0) return;
  if (below(random, 2) == 0) problem.window = {-below(random, 22), below(random, 22)};
  if (below(random, 3) == 0) problem.order = static_cast<reference::Order>(below(random, 4));
  if (below(random, 2) == 0) {
    for (const int time : random_roots(random, static_cast<int>(problem.roots.size()), 45)) {
      problem.root_times.push_back(time - 22);
    }
    problem.from_root = below(random, 2) == 0;
  }
  problem.latest = !problem.weighted && !problem.replace && below(random, 3) == 0;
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

template <class Exec>
Sampled run_sample(const Problem& problem) {
  const Exec exec;
  const Uploaded<Exec> call(problem);
  const bool has_times = !problem.graph.times.empty();
  const auto samples =
      hopfuse::make_samples(exec, call.roots.size(), problem.fanouts, {true, has_times});
  hopfuse::sample(exec, call.graph, call.roots, samples, call.options.selection());
  hopfuse::check(exec);
  Sampled sampled{download<Exec>(samples, problem.hops()), {}, {}};
  for (int hop = 0; hop < problem.hops(); ++hop) {
    sampled.edges.push_back(download<Exec>(samples.edges[hop]));
    if (has_times) sampled.times.push_back(download<Exec>(samples.times[hop]));
  }
  return sampled;
}

template <class Exec>
std::vector<reference::Block> run_blocks(const Problem& problem, bool exact) {
  const Exec exec;
  const Uploaded<Exec> call(problem);
  const hopfuse::Selection selection = call.options.selection();
  if (exact) {
    return download<Exec>(
        hopfuse::sample_exact_blocks(exec, call.graph, call.roots, selection, {true}));
  }
  const auto blocks = hopfuse::make_blocks(exec, call.graph, call.roots.size(), selection, {true});
  hopfuse::sample_blocks(exec, call.graph, call.roots, blocks, selection);
  hopfuse::check(exec);
  return download<Exec>(blocks);
}

#define HOPFUSE_INSTANTIATE(Exec)                                                \
  template Sampled run_sample<Exec>(const Problem&);                             \
  template std::vector<reference::Block> run_blocks<Exec>(const Problem&, bool); \
  template Outputs run_forward<Exec>(const Problem&);                            \
  template Matrix run_backward<Exec>(const Problem&, const Matrix&, const Matrix&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

Problem::Problem(reference::Graph rows, Matrix features, std::vector<std::int32_t> root_ids,
                 std::vector<int> hop_fanouts)
    : Selection{std::move(hop_fanouts)},
      graph(std::move(rows)),
      x(std::move(features)),
      roots(std::move(root_ids)) {}

hopfuse::AggregateOptions Problem::options() const {
  return {fanouts, seed, reduce, replace, weighted, {}, deterministic, budget, sharing, path};
}

reference::Forest Problem::forest() const { return reference::sample(graph, roots, *this); }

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
                ", first hop ", with_first_hop, ", samples ", with_samples, ", weighted ", weighted,
                ", window ", window.has_value(), ", root times ", !root_times.empty(), ", order ",
                order ? int(*order) : -1, ", from root ", from_root, ", latest ", latest);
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

void add_edge_data(Random& random, reference::Graph& graph) {
  for (std::size_t e = 0; e < graph.neighbors.size(); ++e) {
    graph.weights.push_back(below(random, 10) * std::ldexp(0.1, below(random, 12)));
    graph.times.push_back(below(random, 41) - 20);
  }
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
  if (below(random, 2) == 0) choose_rule(random, problem);
  // One root's worst case must fit.
  if (problem.budget && problem.by_time()) *problem.budget += 2'000'000;
  return problem;
}

}  // namespace support
