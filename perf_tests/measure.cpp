#include "measure.hpp"

#include <cmath>

#include "floor.hpp"
#include "paper.hpp"

namespace bench {
namespace {

using hopfuse::BFloat16;
using hopfuse::make_features;

/// The arrays of one case, and its calls. Call i has its own roots and the seed i.
class Trial {
 public:
  explicit Trial(const Case& timed)
      : case_(timed),
        work_(Workload::get(timed.shape, timed.width)),
        batches_(work_.batches(timed.batch)),
        roots_(static_cast<std::int64_t>(batches_[0].size())),
        width_(work_.shape.feature_width),
        out_(make_features<float>(exec_, "out", roots_, width_)),
        rule_(timed.temporal ? last_year(timed.fanouts, roots_)
                             : reference::Selection{timed.fanouts}),
        root_times_(support::upload<Exec>(rule_.root_times)),
        graph_(work_.indexed({timed.temporal, timed.weighted})) {
    rule_.weighted = timed.weighted;
    if (timed.bfloat16) narrow_x_ = converted<BFloat16>(work_.x);
    if (needs_samples()) samples_ = hopfuse::make_samples(exec_, roots_, timed.fanouts);
    if (timed.backward) {
      grad_x_ = make_features<float>(exec_, "grad_x", work_.graph.num_nodes(), width_);
      fill(grad_x_, 0);
      fill(out_, 0);
      hopfuse::sample_aggregate(exec_, graph_, work_.x, batches_[1], out_, options(1));
    }
    hopfuse::release_workspace(exec_);
  }

  Measurement run() {
    const std::vector<int> tiles =
        case_.method == Method::floor ? floor_tiles(width_) : std::vector{0};
    prepare(0);
    call(0, tiles[0]);
    Measurement result{INFINITY, check_first_call(),
                       static_cast<double>(hopfuse::workspace_bytes(exec_))};
    for (const int tile : tiles) {
      result.seconds = std::min(result.seconds, median_seconds([&](int i) { call(i, tile); },
                                                               [&](int i) { prepare(i); }));
    }
    return result;
  }

 private:
  bool needs_samples() const { return case_.method != Method::hopfuse || case_.saved_samples; }
  int hops() const { return static_cast<int>(case_.fanouts.size()); }

  hopfuse::AggregateOptions options(int i) const {
    return {case_.fanouts,       static_cast<std::uint64_t>(i),
            case_.reduce,        false,
            case_.weighted,      support::time_rule(rule_, root_times_),
            case_.deterministic, std::nullopt,
            case_.sharing,       case_.path};
  }

  /// Draws the ids for a method that takes them as given. No columns means that no row is cached.
  void prepare(int i) const {
    if (!needs_samples() || (case_.method == Method::paper && !case_.backward)) return;
    const auto no_columns = [](const Features<float>& m) {
      return Kokkos::subview(m, Kokkos::ALL, std::pair(0, 0));
    };
    hopfuse::sample_aggregate(exec_, graph_, no_columns(work_.x), batches_[i], no_columns(out_),
                              options(i), {std::nullopt, samples_});
  }

  void call(int i, int tile) const {
    const Roots& roots = batches_[i];
    if (case_.method == Method::floor) {
      const Leaves& leaves = samples_.hops[hops() - 1];
      case_.backward ? floor_scatter(leaves, out_, grad_x_, tile)
                     : floor_gather(leaves, work_.x, out_, tile);
    } else if (case_.method == Method::paper) {
      case_.backward ? paper_backward(samples_, out_, grad_x_)
                     : paper_forward(work_, roots, case_.fanouts, i, samples_, out_);
    } else if (case_.backward) {
      hopfuse::BackwardExtras<float, Space> extras;
      if (case_.reduce == hopfuse::Reduce::max) extras.x = work_.x;
      if (case_.saved_samples) extras.samples = samples_;
      hopfuse::sample_aggregate_backward(exec_, graph_, out_, roots, grad_x_, options(i), extras);
    } else if (case_.bfloat16) {
      hopfuse::sample_aggregate(exec_, graph_, narrow_x_, roots, out_, options(i));
    } else {
      hopfuse::sample_aggregate(exec_, graph_, work_.x, roots, out_, options(i));
    }
  }

  static double count_leaves(const reference::Forest& forest, int depth) {
    if (depth == 0) return static_cast<double>(forest.size());
    double leaves = 0;
    for (const reference::Tree& tree : forest) leaves += count_leaves(tree.children, depth - 1);
    return leaves;
  }

  /// Returns the bytes moved. Of a call on every node, the first 20,000 roots are checked.
  double check_first_call() const {
    hopfuse::check(exec_);
    const std::int64_t checked =
        case_.backward ? roots_
                       : std::min<std::int64_t>(roots_, rule_.weighted ? checked_roots : 20'000);
    const reference::Forest forest =
        needs_samples()
            ? reference::unpad(support::download<Exec>(samples_, hops()), checked, case_.fanouts)
            : reference::sample(work_.host_graph,
                                support::download<Exec>(batches_[0].data(), checked), rule_);
    const auto reduce =
        case_.method == Method::floor ? reference::Reduce::sum : support::for_oracle(case_.reduce);
    const reference::Matrix x = case_.bfloat16 ? probe_columns(narrow_x_) : probe_columns(work_.x);
    reference::Matrix out = probe_columns(out_);
    out.values.resize((out.rows = checked) * out.columns);
    reference::Matrix gradient(x.rows, x.columns);
    if (case_.backward) add_gradient(forest, hops(), reduce, x, out, gradient);
    const double error = case_.backward ? distance(probe_columns(grad_x_), gradient)
                                        : distance(out, aggregate(forest, hops(), reduce, x));
    hopfuse::detail::require(error < 1e-3, "the result is ", error, " away from the oracle's");
    const auto rows = static_cast<double>(roots_);
    const double leaves = count_leaves(forest, hops()) * rows / static_cast<double>(checked);
    return (leaves * (case_.bfloat16 ? 2 : 4) + rows * 4) * width_;
  }

  const Exec exec_{};
  const Case& case_;
  Workload& work_;
  const std::vector<Roots> batches_;
  const std::int64_t roots_;
  const int width_;
  /// The gradient of the output too.
  const Features<float> out_;
  reference::Selection rule_;
  const support::Vector<hopfuse::Time, Exec> root_times_;
  const hopfuse::Graph<Space> graph_;
  Features<float> grad_x_;
  Features<BFloat16> narrow_x_;
  hopfuse::Samples<Space> samples_;
};

}  // namespace

Measurement measure(const Case& timed) { return Trial(timed).run(); }

}  // namespace bench
