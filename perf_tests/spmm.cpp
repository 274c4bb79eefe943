#include "spmm.hpp"

#include <map>

#include "cusparse.hpp"
#include "hopfuse/core/entries.hpp"
#include "hopfuse/core/random.hpp"
#include "matrices.hpp"
#include "register.hpp"

namespace bench {
namespace {

using namespace hopfuse::detail;
using hopfuse::Algorithm;
using hopfuse::NodeOrder;
using hopfuse::PropagationOptions;
using Plan = hopfuse::Propagation<float, Space>;

Features<float> random_features(std::int64_t rows, int width) {
  const Features<float> features = hopfuse::make_features<float>(Exec(), "x", rows, width);
  const auto x = matrix_ref<float>(features);
  for_each_entry(
      "draw features", Exec(), rows, width, KOKKOS_LAMBDA(std::int64_t i, std::int64_t c) {
        x(i, c) = static_cast<float>(RandomStream(0).below(i * width + c, 65)) / 32 - 1;
      });
  return features;
}

/// One graph's products at one width.
class Products {
 public:
  Products(const NamedMatrix& matrix, int width)
      : loaded_(load(matrix)),
        width_(width),
        x_(random_features(loaded_.graph.num_sources(), width)),
        y_(hopfuse::make_features<float>(exec_, "y", loaded_.graph.num_nodes(), width)),
        expected_(multiply(first_rows(loaded_.host, 5000), probe_columns(x_), false)) {}

  Plan plan(const PropagationOptions& options) const { return {exec_, loaded_.graph, options}; }

  /// The result is checked for the options that leave the matrix a plain sum.
  double time(const Plan& planned, const PropagationOptions& options) const {
    fill(y_, NAN);
    if (options.permuted) {
      const auto spare = hopfuse::make_features<float>(exec_, "x", x_.extent(0), width_);
      planned.permute(exec_, x_, y_);
      planned.apply(exec_, y_, spare);
      planned.unpermute(exec_, spare, y_);
      exec_.fence();
    } else {
      planned.apply(exec_, x_, y_);
    }
    if (options.norm == hopfuse::Norm::none && options.reduce == hopfuse::Reduce::sum) check();
    return median_seconds([&](int) { planned.apply(exec_, x_, y_); });
  }
  double time(const PropagationOptions& options) const { return time(plan(options), options); }

  double time_bfloat16() const {
    const Plan planned = plan({});
    const auto narrow = converted<hopfuse::BFloat16>(x_);
    const double seconds = median_seconds([&](int) { planned.apply(exec_, narrow, y_); });
    check();
    return seconds;
  }

  double time_column_major() const {
    const Plan planned = plan({});
    const Kokkos::View<float**, Kokkos::LayoutLeft, Space> x("x", x_.extent(0), width_);
    const Kokkos::View<float**, Kokkos::LayoutLeft, Space> y("y", y_.extent(0), width_);
    Kokkos::deep_copy(x, x_);
    const double seconds = median_seconds([&](int) { planned.apply(exec_, x, y); });
    Kokkos::deep_copy(y_, y);
    check();
    return seconds;
  }

  /// Sets the time, with the bytes and the baseline beside it.
  void report(benchmark::State& state, double seconds) const {
    state.SetIterationTime(seconds);
    const auto edges = static_cast<double>(loaded_.graph.num_edges());
    state.counters["bytes"] = 4 * (edges * (width_ + 1) + static_cast<double>(y_.size()));
    state.SetBytesProcessed(static_cast<std::int64_t>(state.counters["bytes"]));
#ifdef KOKKOS_ENABLE_CUDA
    double& baseline = loaded_.cusparse_seconds[width_];
    if (baseline == 0) {
      baseline = time_cusparse(loaded_.graph, x_, y_);
      check();
    }
    state.counters["cusparse_us"] = baseline * 1e6;
    state.counters["speedup"] = baseline / seconds;
#endif
  }

 private:
  void check() const {
    const Features<float> rows =
        Kokkos::subview(y_, std::pair<std::int64_t, std::int64_t>(0, expected_.rows), Kokkos::ALL);
    const double error = distance(probe_columns(rows), expected_);
    require(error < 1e-3, "the result is ", error, " away from the oracle's");
  }

  const Exec exec_{};
  Loaded& loaded_;
  const int width_;
  const Features<float> x_;
  const Features<float> y_;
  const reference::Matrix expected_;
};

template <class Member, class Value>
PropagationOptions with(Member PropagationOptions::*member, Value value) {
  PropagationOptions options;
  options.*member = value;
  return options;
}

void add(const std::string& word, const NamedMatrix& matrix, int width,
         const std::function<void(benchmark::State&, const Products&)>& run) {
  add_benchmark(concat(word, '/', matrix.name, '/', width), benchmark::kMicrosecond,
                [=](benchmark::State& state) { run(state, Products(matrix, width)); });
}

void time_default(benchmark::State& state, const Products& products) {
  products.report(state, products.time({}));
}

void time_algorithms(benchmark::State& state, const Products& products) {
  time_default(state, products);
  for (const auto& [name, algorithm] : std::map<std::string, Algorithm>{
           {"row", Algorithm::row}, {"binned", Algorithm::binned}, {"split", Algorithm::split}}) {
    state.counters[name + "_us"] =
        1e6 * products.time(with(&PropagationOptions::algorithm, algorithm));
  }
}

void time_strassen(benchmark::State& state, const Products& products) {
  products.report(state, products.time(with(&PropagationOptions::algorithm, Algorithm::strassen)));
  state.counters["auto_us"] = 1e6 * products.time({});
}

void time_variants(benchmark::State& state, const Products& products) {
  time_default(state, products);
  state.counters["gcn_us"] =
      1e6 * products.time(with(&PropagationOptions::norm, hopfuse::Norm::gcn));
  state.counters["max_us"] =
      1e6 * products.time(with(&PropagationOptions::reduce, hopfuse::Reduce::max));
  state.counters["bfloat16_us"] = 1e6 * products.time_bfloat16();
  state.counters["layout_left_us"] = 1e6 * products.time_column_major();
  if (is_host<Exec>) return;
  state.counters["portable_us"] =
      1e6 * products.time(with(&PropagationOptions::path, hopfuse::KernelPath::portable));
}

void time_planning(benchmark::State& state, const Products& products) {
  const auto seconds = [&](const PropagationOptions& options) {
    return median_seconds([&](int) { products.plan(options); });
  };
  state.SetIterationTime(seconds({}));
  state.counters["gcn_us"] = 1e6 * seconds(with(&PropagationOptions::norm, hopfuse::Norm::gcn));
  state.counters["with_transpose_us"] =
      1e6 * seconds(with(&PropagationOptions::with_transpose, true));
  state.counters["apply_us"] = 1e6 * products.time({});
}

/// The time is for operands that stay in the order; the baseline keeps the graph's.
void time_order(benchmark::State& state, const Products& products, NodeOrder order) {
  PropagationOptions options = with(&PropagationOptions::order, order);
  options.permuted = true;
  std::optional<Plan> plan;
  const double planning = seconds_of([&] { plan = products.plan(options); });
  const double seconds = products.time(*plan, options);
  const double unordered = products.time({});
  products.report(state, seconds);
  state.counters["plan_us"] = 1e6 * planning;
  state.counters["unordered_us"] = 1e6 * unordered;
  if (seconds < unordered) state.counters["applies_to_repay"] = planning / (unordered - seconds);
  if (order != NodeOrder::community) return;
  state.counters["unpermuted_us"] = 1e6 * products.time(with(&PropagationOptions::order, order));
}

void add_orders(const NamedMatrix& matrix) {
  for (const auto& [name, order] :
       std::map<std::string, NodeOrder>{{"degree_desc", NodeOrder::degree_descending},
                                        {"degree_asc", NodeOrder::degree_ascending},
                                        {"reverse", NodeOrder::reverse},
                                        {"random", NodeOrder::random},
                                        {"rcm", NodeOrder::rcm},
                                        {"community", NodeOrder::community}}) {
    for (const int width :
         order == NodeOrder::community ? std::vector{16, 64, 256} : std::vector{64}) {
      add("spmm_" + name, matrix, width,
          [order = order](benchmark::State& state, const Products& products) {
            time_order(state, products, order);
          });
    }
  }
}

void add_table_rows(const NamedMatrix& matrix) {
  for (const int width : {16, 64, 256}) {
    add("spmm", matrix, width, time_default);
    add("spmm_algorithms", matrix, width, time_algorithms);
  }
  add("spmm_strassen", matrix, 64, time_strassen);
}

}  // namespace

void register_spmm_benchmarks() {
  for (const char* shape : {"arxiv", "reddit", "products"}) {
    for (const bool shuffled : {true, false}) {
      const NamedMatrix matrix = shaped_like(shape, shuffled);
      add_table_rows(matrix);
      add("spmm_plan", matrix, 64, time_planning);
      if (!shuffled) continue;
      for (const int width : {1, 7, 41, 100, 602}) add("spmm_width", matrix, width, time_default);
      add("spmm_variants", matrix, 64, time_variants);
      add_orders(matrix);
    }
  }
  for (const NamedMatrix& matrix : other_matrices()) {
    add_table_rows(matrix);
    add_orders(matrix);
  }
  for (const int percent : {1, 10, 50, 80, 99})
    add("spmm_strassen", dense_matrix(percent), 256, time_strassen);
}

}  // namespace bench
