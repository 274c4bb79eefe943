// hopfuse-ranks-bench GRAPH.h5 [PATTERN], under mpiexec. Google Benchmark cannot keep ranks in
// step, so this prints its own lines.

#include <iomanip>
#include <iostream>
#include <numeric>
#include <random>
#include <regex>
#include <set>

#include "hopfuse/dist.hpp"
#include "hopfuse/dist/files.hpp"
#include "support/transfer.hpp"
#include "timing.hpp"

namespace {

using bench::Exec;
using hopfuse::NodeId;
using namespace hopfuse::detail;
namespace dist = hopfuse::dist;
namespace nn = hopfuse::nn;
using Space = Exec::memory_space;
using Roots = Kokkos::View<NodeId*, Space>;

class Bench {
 public:
  Bench(const hopfuse::Ranks& ranks, const std::string& path, const std::string& pattern)
      : ranks_(ranks),
        path_(path),
        wanted_(pattern),
        file_(dist::read_partition(exec_, ranks, path, as_float())),
        graph_(ranks, file_.graph),
        x_(std::get<1>(file_.x)) {}

  void run() const {
    for (const int batch : {1024, 16384, 0}) time_sampling(batch);
    for (const int norm : {0, 2}) time_product(norm);
    time_step("step_partitioned", file_, dist::Holding::own_rows, "nested-mean");
    for (const std::string model : {"nested-mean", "sage"}) {
      if (!std::regex_search("step/" + model, wanted_)) continue;
      time_step("step/" + model, hopfuse::read_graph(exec_, path_, as_float()),
                dist::Holding::everything, model);
    }
  }

 private:
  static hopfuse::ReadOptions as_float() {
    hopfuse::ReadOptions options;
    options.precision = hopfuse::Precision::float32;
    return options;
  }

  /// The median of the slowest rank's times, and the bytes that all send for each of the items.
  void time(const std::string& name, std::int64_t items, const std::function<void(int)>& call,
            const std::function<std::string()>& remark = nullptr) const {
    if (!std::regex_search(name, wanted_)) return;
    std::vector<std::int64_t> nanoseconds;
    std::int64_t bytes = 0;
    for (int i = 0; i < bench::timed_calls &&
                    (i < 4 || std::accumulate(nanoseconds.begin(), nanoseconds.end(), 0.0) < 1e9);
         ++i) {
      ranks_.any(false);
      const std::int64_t before = ranks_.bytes_sent();
      const double seconds = bench::seconds_of([&] { call(i); });
      bytes = ranks_.sum(ranks_.bytes_sent() - before);
      nanoseconds.push_back(ranks_.max(static_cast<std::int64_t>(seconds * 1e9)));
    }
    std::sort(nanoseconds.begin() + 1, nanoseconds.end());
    const std::string more = remark ? remark() : "";
    if (ranks_.rank() > 0) return;
    std::cout << std::left << std::setw(24) << name << std::right << std::fixed
              << std::setprecision(3) << std::setw(10)
              << static_cast<double>(nanoseconds[(nanoseconds.size() + 1) / 2]) / 1e6 << " ms"
              << std::setw(9) << bytes / items << " bytes each" << more << '\n'
              << std::flush;
  }

  /// A batch of 0 is every node.
  std::vector<Roots> batches(int batch) const {
    const auto share = [&](int rank) { return even_start(batch, rank, ranks_.size()); };
    std::vector<NodeId> own(batch == 0 ? file_.graph.num_nodes()
                                       : share(ranks_.rank() + 1) - share(ranks_.rank()));
    std::iota(own.begin(), own.end(), graph_.first_node());
    std::vector<Roots> all(bench::timed_calls, support::upload<Exec>(own));
    std::mt19937_64 random(ranks_.rank());
    for (int i = 0; batch > 0 && i < bench::timed_calls; ++i) {
      for (NodeId& root : own) root = static_cast<NodeId>(random() % graph_.num_nodes());
      all[i] = support::upload<Exec>(own);
    }
    return all;
  }

  /// What the same samples cost if each rank fetches every other's row that it needs, once.
  std::string fetching(const Roots& roots, int batch) const {
    const auto samples =
        hopfuse::make_samples(exec_, static_cast<std::int64_t>(roots.size()), {15, 10});
    dist::sample(exec_, graph_, roots, samples, {{15, 10}, 0});
    std::set<NodeId> fetched;
    for (const NodeId v : support::download<Exec>(samples.hops[1])) {
      if (v >= 0 && (v < graph_.first_node() || v >= graph_.first_node() + file_.graph.num_nodes()))
        fetched.insert(v);
    }
    return concat(
        ", fetching rows ",
        ranks_.sum(static_cast<std::int64_t>(fetched.size() * x_.extent(1) * sizeof(float))) /
            batch);
  }

  void time_sampling(int batch) const {
    const std::vector<Roots> roots = batches(batch);
    const auto count = static_cast<std::int64_t>(roots[0].size());
    const std::int64_t items = ranks_.sum(count);
    const std::string size = batch == 0 ? "all" : std::to_string(batch);
    const auto out =
        hopfuse::make_features<float>(exec_, "out", count, static_cast<std::int64_t>(x_.extent(1)));
    time(
        "fused/" + size, items,
        [&](int i) {
          dist::sample_aggregate(exec_, graph_, x_, roots[i], out, {{15, 10}, i});
        },
        [&] { return batch == 1024 ? fetching(roots[0], batch) : ""; });
    if (ranks_.size() == 1) {
      time("routed/" + size, items, [&](int i) {
        const hopfuse::AggregateOptions options{{15, 10}, i};
        aggregate_partitioned(
            exec_, graph_,
            {make_request<Exec>(graph_.own_rows(), roots[i], options.selection()), options, {}},
            matrix_ref<const float>(x_), matrix_ref<float>(out));
      });
    }
    if (batch == 0) return;
    const auto samples = hopfuse::make_samples(exec_, count, {15, 10});
    time("sample/" + size, items, [&](int i) {
      dist::sample(exec_, graph_, roots[i], samples, {{15, 10}, i});
    });
  }

  void time_product(int norm) const {
    const std::string name = norm == 0 ? "none" : "gcn";
    std::optional<dist::Propagation<float, Space>> plan;
    const auto make = [&](int /*call*/) {
      plan.emplace(exec_, graph_, hopfuse::PropagationOptions{static_cast<hopfuse::Norm>(norm)});
    };
    const auto y = hopfuse::make_features<float>(exec_, "y", file_.graph.num_nodes(),
                                                 static_cast<std::int64_t>(x_.extent(1)));
    time("plan/" + name, graph_.num_nodes(), make);
    time("propagate/" + name, graph_.num_nodes(), [&](int i) {
      if (!plan) make(i);
      plan->apply(exec_, x_, y);
    });
  }

  void time_step(const std::string& name, const hopfuse::Dataset<Space>& data,
                 dist::Holding holding, const std::string& model) const {
    std::optional<nn::Trainer<Exec>> trainer;
    time(name, 1024, [&](int /*call*/) {
      if (!trainer)
        trainer = dist::make_trainer(exec_, ranks_, data, holding,
                                     nn::recipe_of({{"model", model}, {"batch-size", "1024"}}));
      trainer->run(1);
    });
  }

  Exec exec_;
  hopfuse::Ranks ranks_;
  std::string path_;
  std::regex wanted_;
  hopfuse::GraphFile<Space> file_;
  dist::PartitionedGraph<Space> graph_;
  hopfuse::Features<float, Space> x_;
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int status = 0;
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    require(argc == 2 || argc == 3, "usage: hopfuse-ranks-bench GRAPH.h5 [PATTERN]");
    const dist::Communicator world(MPI_COMM_WORLD);
    world.together([&] { Bench(world, argv[1], argc == 3 ? argv[2] : "").run(); });
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    status = 2;
  }
  MPI_Finalize();
  return status;
}
