#include <numeric>
#include <random>

#include "hopfuse/core/entries.hpp"
#include "hopfuse/core/random.hpp"
#include "sweep.hpp"

namespace bench {
namespace {

using namespace hopfuse::detail;
using hopfuse::NodeId;

/// The least that a read from memory moves.
constexpr double sector = is_host<Exec> ? 64 : 32;
constexpr double patience = 0.2;
constexpr hopfuse::Time days = 1000;

/// Columns are multiples of each other, so the oracle needs only one.
KOKKOS_INLINE_FUNCTION float feature(std::int64_t node, std::int64_t column) {
  return static_cast<float>((node * 7 % 16 + 1) * (column % 3 + 1));
}

template <class T>
Features<T> make_matrix(std::int64_t rows, const Point& point) {
  const auto all = [&](std::int64_t count, std::int64_t width) {
    return hopfuse::make_features<T>(Exec(), "a matrix", count, width);
  };
  Features<T> matrix;
  if (point.layout == Layout::row_major) {
    matrix = all(rows, point.width);
  } else if (point.layout == Layout::column_major) {
    require_memory<Space>("a matrix", static_cast<double>(rows) * point.width * sizeof(T));
    matrix = Kokkos::View<T**, Kokkos::LayoutLeft, Space>("a matrix", rows, point.width);
  } else {
    matrix = Kokkos::subview(allocate<T***>(Exec(), "a matrix", rows, point.width, 2), Kokkos::ALL,
                             Kokkos::ALL, 0);
  }
  const auto to = matrix_ref<T>(matrix);
  for_each_entry(
      "fill", Exec(), rows, point.width,
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t c) { to(i, c) = feature(i, c); });
  return matrix;
}

/// Of the last column with the features that make_matrix gives it.
template <class T>
double dot_with_features(const Features<T>& matrix) {
  const auto from = matrix_ref<const T>(matrix);
  double sum = 0;
  Kokkos::parallel_reduce(
      "dot", Range<Exec>(Exec(), 0, from.rows),
      KOKKOS_LAMBDA(std::int64_t i, double& total) {
        total += static_cast<double>(from(i, from.columns - 1)) * feature(i, from.columns - 1);
      },
      sum);
  return sum;
}

hopfuse::Graph<Space> with_narrow_offsets(const hopfuse::Graph<Space>& graph) {
  const Csr csr = graph.csr();
  const Kokkos::View<int*, Space> offsets("offsets", csr.rows + 1);
  parallel_for(
      "narrow", Exec(), csr.rows + 1,
      KOKKOS_LAMBDA(std::int64_t v) { offsets(v) = static_cast<int>(csr.offset(v)); });
  return {Exec(), offsets, Kokkos::View<const NodeId*, Space>(csr.neighbors, csr.edges),
          csr.columns};
}

Kokkos::View<hopfuse::Time*, Space> random_times(hopfuse::EdgeId edges) {
  const Kokkos::View<hopfuse::Time*, Space> times("times", edges);
  parallel_for(
      "draw times", Exec(), edges,
      KOKKOS_LAMBDA(std::int64_t e) { times(e) = RandomStream(3).below(e, days); });
  return times;
}

class Trial {
 public:
  Trial(const NamedMatrix& matrix, const Point& point)
      : loaded_(load(matrix)), point_(point), graph_(loaded_.graph), rule_{point.fanouts} {
    hopfuse::release_workspace(exec_);
    if (point.narrow_offsets) graph_ = with_narrow_offsets(graph_);
    if (point.weighted) {
      weights_ = log_normal_weights(graph_.num_edges());
      if (loaded_.host.weights.empty()) loaded_.host.weights = support::download<Exec>(weights_);
      rule_.weighted = true;
    }
    if (point.windowed) {
      times_ = random_times(graph_.num_edges());
      if (loaded_.host.times.empty()) loaded_.host.times = support::download<Exec>(times_);
      rule_.window = {days / 4, days * 3 / 4};
    }
    if (point.weighted || point.windowed) graph_ = index();
    std::mt19937_64 random(point.batch);
    std::vector<NodeId> roots(timed_calls * point.batch);
    for (NodeId& root : roots) root = static_cast<NodeId>(random() % graph_.num_nodes());
    roots_ = support::upload<Exec>(roots);
    // The oracle builds whole trees, which at a hub of millions are large.
    const int checked = std::min(point.batch, graph_.degrees().max_degree > 100'000 ? 1 : 8);
    checked_roots_.assign(roots.begin(), roots.begin() + checked);
  }

  Timed run(Operation operation) {
    const auto edges = static_cast<double>(graph_.num_edges());
    const double graph_bytes = 8.0 * graph_.num_nodes() + 4 * edges;
    switch (operation) {
      case Operation::check:
        return {seconds([&](int) { graph_over(exec_, graph_.csr()); }), graph_bytes};
      case Operation::plan:
        return {seconds([&](int) { hopfuse::Propagation<float, Space>(exec_, graph_); }),
                2 * graph_bytes};
      case Operation::index:
        return {seconds([&](int) { index(); }), graph_bytes + edges * (point_.weighted ? 17 : 28)};
      case Operation::padded:
        return padded();
      case Operation::blocks:
        return blocks();
      case Operation::propagate:
        return point_.doubles ? propagate<double>() : propagate<float>();
      default:
        return point_.doubles ? fused<double>(operation) : fused<float>(operation);
    }
  }

 private:
  static double seconds(const std::function<void(int)>& call) {
    return median_seconds(call, nullptr, patience);
  }
  hopfuse::Graph<Space> index() const {
    return hopfuse::index_edges(exec_, graph_, {weights_, times_});
  }
  int hops() const { return static_cast<int>(point_.fanouts.size()); }

  Roots roots(int call) const {
    const std::int64_t first = call % timed_calls * point_.batch;
    return Kokkos::subview(roots_, std::pair(first, first + point_.batch));
  }
  hopfuse::AggregateOptions options(int call, int first_hops = hopfuse::max_hops) const {
    const std::vector fanouts(point_.fanouts.begin(),
                              point_.fanouts.begin() + std::min(first_hops, hops()));
    return {fanouts,
            static_cast<std::uint64_t>(call),
            hopfuse::Reduce::mean,
            false,
            point_.weighted,
            support::time_rule(rule_, Kokkos::View<hopfuse::Time*, Space>())};
  }

  template <class T>
  double row_bytes() const {
    const double between = point_.layout == Layout::every_other_column ? 2 : 1;
    return point_.width * between * sizeof(T);
  }
  template <class T>
  double random_row_bytes() const {
    return point_.layout == Layout::column_major ? point_.width * sector
                                                 : std::max(row_bytes<T>(), sector);
  }
  /// Some rows at random, or all of them in order and then these from a row-major copy.
  template <class T>
  double gathered_bytes(double rows) const {
    const double compact = std::max<double>(point_.width * sizeof(T), sector);
    return std::min(rows * random_row_bytes<T>(),
                    rows * compact + graph_.num_sources() * (row_bytes<T>() + compact));
  }

  /// The picks of the first call's trees, hop by hop.
  std::vector<double> tree_picks() const {
    const Kokkos::View<double**, Space> ones("ones", graph_.num_sources(), 1);
    const Kokkos::View<double**, Space> counts("counts", point_.batch, 1);
    Kokkos::deep_copy(ones, 1);
    std::vector<double> picks;
    for (int hop = 1; hop <= hops(); ++hop) {
      hopfuse::AggregateOptions counting = options(0, hop);
      counting.reduce = hopfuse::Reduce::sum;
      hopfuse::sample_aggregate(exec_, graph_, ones, roots(0), counts, counting);
      const std::vector<double> each = support::download<Exec>(counts);
      picks.push_back(std::accumulate(each.begin(), each.end(), 0.0));
    }
    return picks;
  }
  /// Reading a pick's id: from a sector of its own, unless the rows are short or taken whole.
  double pick_bytes() const {
    const double degree = graph_.degrees().sum_of_squares / static_cast<double>(graph_.num_edges());
    return point_.fanouts[0] < 0 ? 4 : std::clamp(4 * degree / point_.fanouts.back(), 4.0, sector);
  }
  hopfuse::Blocks<Space> exact_blocks(int call) const {
    return hopfuse::sample_exact_blocks(exec_, graph_, roots(call), options(call).selection());
  }

  reference::Matrix first_column() const {
    reference::Matrix x(graph_.num_sources(), 1);
    for (std::int64_t i = 0; i < x.rows; ++i) x(i, 0) = feature(i, point_.width - 1);
    return x;
  }
  template <class T>
  void require_close(const Features<T>& result, const reference::Matrix& expected) const {
    for (std::int64_t i = 0; i < expected.rows; ++i) {
      const T value =
          support::download<Exec>(&matrix_ref<const T>(result)(i, point_.width - 1), 1)[0];
      require(std::abs(value - expected(i, 0)) <= 1e-4 * expected(i, 0), "row ", i, " is ", value,
              ", not ", expected(i, 0));
    }
  }

  template <class T>
  Timed fused(Operation operation) const {
    const Features<T> x = make_matrix<T>(graph_.num_sources(), point_);
    const Features<T> out = make_matrix<T>(point_.batch, point_);
    const auto forward = [&](int i) {
      hopfuse::sample_aggregate(exec_, graph_, x, roots(i), out, options(i));
    };
    forward(0);
    require_close(out, aggregate(reference::sample(loaded_.host, checked_roots_, rule_), hops(),
                                 reference::Reduce::mean, first_column()));

    // A node that is reached twice need be reduced only once.
    double shared_picks = 0;
    for (const auto& block : exact_blocks(0))
      shared_picks += static_cast<double>(block.indices.size());
    const double reads = std::min(tree_picks().back(), shared_picks);
    const double other_bytes = reads * pick_bytes() + point_.batch * (row_bytes<T>() + sector);
    if (operation == Operation::fused)
      return {seconds(forward), gathered_bytes<T>(reads) + other_bytes};

    // The backward pass is the transpose of the call that was just checked.
    const Features<T> grad_out = make_matrix<T>(point_.batch, point_);
    const auto backward = [&](int i) {
      hopfuse::sample_aggregate_backward(exec_, graph_, grad_out, roots(i), x, options(i));
    };
    Kokkos::deep_copy(x, 0);
    backward(0);
    const double expected = dot_with_features(out);
    require(std::abs(dot_with_features(x) - expected) <= 1e-2 * expected, "the gradient is wrong");
    return {seconds(backward), 2 * gathered_bytes<T>(reads) + other_bytes};
  }

  Timed padded() const {
    const auto samples = hopfuse::make_samples(exec_, point_.batch, point_.fanouts);
    const auto call = [&](int i) {
      hopfuse::sample(exec_, graph_, roots(i), samples, options(i).selection());
    };
    call(0);
    const auto expected =
        pad(reference::sample(loaded_.host, checked_roots_, rule_), point_.fanouts).back();
    require(support::download<Exec>(samples.hops[hops() - 1].data(), expected.size()) == expected,
            "the samples are wrong");
    double bytes = point_.batch * (padded_bytes_per_root(point_.fanouts, {}) + sector);
    for (const double picks : tree_picks()) bytes += picks * pick_bytes();
    return {seconds(call), bytes};
  }

  Timed blocks() const {
    const auto exact = exact_blocks(0);
    const std::vector<int> first_hop{point_.fanouts[0]};
    reference::Selection one_hop = rule_;
    one_hop.fanouts = first_hop;
    const auto expected = reference::sample_blocks(loaded_.host, checked_roots_, one_hop)[0].indptr;
    require(support::download<Exec>(exact[0].indptr.data(), expected.size()) == expected,
            "the blocks are wrong");
    double bytes = 0;
    for (const auto& block : exact) {
      // Each pick is also looked up in a table of the vertices.
      bytes += static_cast<double>(block.indices.size()) * (pick_bytes() + 4 + sector) +
               static_cast<double>(block.indptr.size()) * sector;
    }
    if (point_.fanouts[0] == hopfuse::all_neighbors)
      return {seconds([&](int i) { exact_blocks(i); }), bytes};
    const auto room = hopfuse::make_blocks(exec_, graph_, point_.batch, options(0).selection());
    return {seconds([&](int i) {
              hopfuse::sample_blocks(exec_, graph_, roots(i), room, options(i).selection());
            }),
            bytes};
  }

  template <class T>
  Timed propagate() const {
    const Features<T> x = make_matrix<T>(graph_.num_sources(), point_);
    const Features<T> y = make_matrix<T>(graph_.num_nodes(), point_);
    const hopfuse::Propagation<T, Space> plan(exec_, graph_);
    const double taken = seconds([&](int) { plan.apply(exec_, x, y); });
    require_close(y, multiply(first_rows(loaded_.host, 8), first_column(), false));
    const auto edges = static_cast<double>(graph_.num_edges());
    return {taken,
            gathered_bytes<T>(edges) + 4 * edges + graph_.num_nodes() * (row_bytes<T>() + 8)};
  }

  const Exec exec_{};
  Loaded& loaded_;
  const Point& point_;
  hopfuse::Graph<Space> graph_;
  reference::Selection rule_;
  Weights weights_;
  Kokkos::View<hopfuse::Time*, Space> times_;
  Roots roots_;
  std::vector<NodeId> checked_roots_;
};

}  // namespace

Timed time_point(const NamedMatrix& matrix, Operation operation, const Point& point) {
  return Trial(matrix, point).run(operation);
}

}  // namespace bench
