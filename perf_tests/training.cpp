#include "training.hpp"

#include <random>

#include "hopfuse/core/entries.hpp"
#include "hopfuse/core/names.hpp"
#include "hopfuse/nn.hpp"
#include "register.hpp"
#include "workload.hpp"

namespace bench {
namespace {

using namespace hopfuse::detail;
namespace nn = hopfuse::nn;
using Trainer = nn::Trainer<Exec>;

/// The most that a call holds at once, beyond what was allocated before it.
struct PeakMemory {
  static inline double held = 0;
  static inline double peak = 0;

  template <class Call>
  static double of(const Call& call) {
    namespace tools = Kokkos::Tools::Experimental;
    held = peak = 0;
    tools::set_allocate_data_callback([](auto, const char*, const void*, std::uint64_t bytes) {
      peak = std::max(peak, held += static_cast<double>(bytes));
    });
    tools::set_deallocate_data_callback([](auto, const char*, const void*, std::uint64_t bytes) {
      held -= static_cast<double>(bytes);
    });
    call();
    tools::set_allocate_data_callback(nullptr);
    tools::set_deallocate_data_callback(nullptr);
    return peak;
  }
};

/// The same nested mean the usual way: blocks, a copy of their features, and a mean for each block.
void gather_through_blocks(const hopfuse::Graph<Space>& graph, const Features<float>& x,
                           std::int64_t batch, const hopfuse::Fanouts& fanouts) {
  const Exec exec;
  std::mt19937_64 random(1);
  std::vector<hopfuse::NodeId> roots(batch);
  for (hopfuse::NodeId& root : roots)
    root = static_cast<hopfuse::NodeId>(random() % graph.num_nodes());
  const auto blocks = sample_exact_blocks(exec, graph, support::upload<Exec>(roots), {fanouts, 0});
  Features<float> rows =
      hopfuse::make_features<float>(exec, "gathered", blocks.back().nodes.size(), x.extent(1));
  CopyRows<float>{matrix_ref<float>(rows), matrix_ref<const float>(x), blocks.back().nodes.data()}
      .run(exec);
  for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
    const hopfuse::Graph<Space> hop(exec, block->indptr, block->indices, block->nodes.size());
    const auto means = hopfuse::make_features<float>(exec, "means", hop.num_nodes(), x.extent(1));
    hopfuse::Propagation<float, Space>(exec, hop, {hopfuse::Norm::mean}).apply(exec, rows, means);
    exec.fence();
    rows = means;
  }
}

double baseline_bytes(const hopfuse::Graph<Space>& graph, const Features<float>& x,
                      std::int64_t batch, const hopfuse::Fanouts& fanouts) {
  hopfuse::release_workspace(Exec());
  return PeakMemory::of([&] { gather_through_blocks(graph, x, batch, fanouts); });
}

/// Each timed step has a new batch and new samples.
double time_steps(benchmark::State& state, Trainer& trainer) {
  hopfuse::release_workspace(Exec());
  state.counters["extra_bytes"] = PeakMemory::of([&] { trainer.run(4); });
  const double first_loss = trainer.take_loss();
  const double seconds = median_seconds([&](int) { trainer.run(1); });
  const double loss = trainer.take_loss();
  require(loss < first_loss * 1.05, "the loss rose from ", first_loss, " to ", loss);
  return seconds;
}

const hopfuse::Dataset<Space>& dataset(const std::string& shape) {
  return Workload::get(shape).data;
}

void time_node_steps(benchmark::State& state, const char* model, const std::string& shape,
                     int batch) {
  const hopfuse::Dataset<Space>& data = dataset(shape);
  Trainer trainer(Exec(), data, nn::recipe_of({{"model", model}, {"batch-size", concat(batch)}}));
  state.SetIterationTime(time_steps(state, trainer));
  state.counters["blocks_bytes"] = baseline_bytes(data.graph, std::get<Features<float>>(data.x),
                                                  batch, trainer.recipe().fanouts);
}

/// A million of the graph's edges are the triples, with relations at random.
void time_kg_steps(benchmark::State& state) {
  const Workload& work = Workload::get("wikikg2");
  const reference::Graph& rows = work.host_graph;
  nn::Facts<Space> facts{work.graph, 535, {}};
  std::mt19937_64 random(1);
  for (int i = 0; i < 1'000'000; ++i) {
    const auto e = static_cast<std::int64_t>(random() % rows.neighbors.size());
    const auto row =
        std::upper_bound(rows.offsets.begin(), rows.offsets.end(), e) - rows.offsets.begin() - 1;
    facts.triples[0].push_back(
        {rows.neighbors[e], static_cast<int>(random() % 535), static_cast<int>(row)});
  }
  Trainer trainer(Exec(), facts, nn::Recipe(nn::ModelKind::kg));
  state.SetIterationTime(time_steps(state, trainer));
  state.counters["blocks_bytes"] =
      baseline_bytes(work.graph, trainer.parameters()[2].value, 3072, trainer.recipe().fanouts);
}

void time_gcn(benchmark::State& state, const std::string& shape, nn::Settings settings) {
  settings.insert({{"model", "gcn"}, {"hidden", "64"}});
  Trainer trainer(Exec(), dataset(shape), nn::recipe_of(settings));
  state.SetIterationTime(time_steps(state, trainer));
  state.counters["forward_us"] = 1e6 * median_seconds([&](int) { trainer.predict(); });
}

void add(const std::string& name, const std::function<void(benchmark::State&)>& run) {
  add_benchmark(name, benchmark::kMicrosecond, run);
}

}  // namespace

void register_training_benchmarks() {
  for (const std::string shape : {"arxiv", "reddit", "products"}) {
    for (const int batch : {1024, 64, 16384}) {
      add(concat("step/", shape, '/', batch),
          [=](auto& state) { time_node_steps(state, "nested-mean", shape, batch); });
    }
    add(concat("step_sage/", shape, "/1024"),
        [=](auto& state) { time_node_steps(state, "sage", shape, 1024); });
    for (const std::string& name : algorithm_names) {
      add(concat("gcn_epoch/", shape, '/', name), [=](auto& state) {
        time_gcn(state, shape, {{"algorithm", name}});
      });
    }
    for (const std::string& name : order_names) {
      if (name == "community") continue;
      add(concat("gcn_epoch/", shape, '/', name), [=](auto& state) {
        time_gcn(state, shape, {{"order", name}});
      });
    }
  }
  add("step/wikikg2/1024", time_kg_steps);
}

}  // namespace bench
