#include "samplers.hpp"

#include "register.hpp"
#include "workload.hpp"

namespace bench {
namespace {

using hopfuse::detail::concat;
using hopfuse::detail::require;

struct SamplerCase {
  std::string shape;
  int batch;
  bool blocks;
  reference::Selection rule;
};

std::size_t count_picks(const reference::Padded& padded) {
  return padded.back().size() - std::count(padded.back().begin(), padded.back().end(), -1);
}

void time_sampler(benchmark::State& state, const SamplerCase& timed) {
  const Exec exec;
  Workload& work = Workload::get(timed.shape);
  const reference::Selection& rule = timed.rule;
  const auto root_times = support::upload<Exec>(rule.root_times);
  hopfuse::Selection selection{rule.fanouts, 0, rule.replace, rule.weighted,
                               support::time_rule(rule, root_times)};
  const hopfuse::Graph<Space> graph = work.indexed(selection.index_kind());
  const std::vector<Roots> batches = work.batches(timed.batch);
  std::vector<hopfuse::NodeId> roots = support::download<Exec>(batches[0]);
  const hopfuse::EdgeOutputs outputs{true, rule.by_time()};
  hopfuse::Samples<Space> samples;
  hopfuse::Blocks<Space> blocks;
  const auto call = [&](int i) {
    selection.seed = i;
    timed.blocks ? sample_blocks(exec, graph, batches[i], blocks, selection)
                 : sample(exec, graph, batches[i], samples, selection);
  };
  std::size_t picks = 0;
  if (timed.blocks) {
    blocks = make_blocks(exec, graph, timed.batch, selection, outputs);
    call(0);
    const auto drawn = support::download<Exec>(blocks);
    require(drawn == sample_blocks(work.host_graph, roots, rule),
            "the blocks are not the oracle's");
    picks = drawn.back().indices.size();
  } else {
    samples = make_samples(exec, timed.batch, selection.fanouts, outputs);
    call(0);
    const reference::Padded drawn = support::download<Exec>(samples, selection.fanouts.hops());
    roots.resize(std::min(timed.batch, checked_roots));
    const auto expected = pad(sample(work.host_graph, roots, rule), rule.fanouts).back();
    require(std::equal(expected.begin(), expected.end(), drawn.back().begin()),
            "the samples are not the oracle's");
    picks = count_picks(drawn);
  }
  state.SetIterationTime(median_seconds(call));
  state.counters["last_hop_edges"] = static_cast<double>(picks);
  state.counters["bytes"] =
      static_cast<double>(picks) * 2 * hopfuse::detail::bytes_per_pick(outputs);
}

void add(const std::string& word, const SamplerCase& timed) {
  add_benchmark(concat(word, '/', timed.shape, '/', timed.batch), benchmark::kMicrosecond,
                [timed](benchmark::State& state) { time_sampler(state, timed); });
}

void add_index(const std::string& word, hopfuse::IndexKind kind) {
  add_benchmark(word + "/retail", benchmark::kMillisecond, [kind](benchmark::State& state) {
    Workload& work = Workload::get("retail");
    const hopfuse::EdgeData<Space> data = work.edge_data(kind);
    work.indexed({});
    state.SetIterationTime(
        median_seconds([&](int) { index_edges(Exec(), work.graph, data, kind); }));
    state.counters["edges"] = static_cast<double>(work.graph.num_edges());
  });
}

void add_temporal(int batch) {
  const reference::Selection rule = last_year({10, 10}, batch);
  const auto add_variant = [&](const std::string& word, bool blocks, const auto& change) {
    SamplerCase timed{"retail", batch, blocks, rule};
    change(timed.rule);
    add(word, timed);
  };
  add("temporal", {"retail", batch, false, rule});
  add("blocks", {"retail", batch, true, rule});
  add_variant("temporal_replace", false, [](auto& changed) { changed.replace = true; });
  add_variant("temporal_latest", false, [](auto& changed) { changed.latest = true; });
  // What the CPU peers can do. With a time of its own, no root shares a vertex.
  add_variant("blocks_from_root", true, [](auto& changed) {
    changed.from_root = true;
    std::int64_t earlier = 0;
    for (std::int64_t& time : changed.root_times) time -= ++earlier;
  });
  add("blocks_uniform", {"retail", batch, true, {{10, 10}}});
}

}  // namespace

void register_sampler_benchmarks() {
  for (const char* shape : {"arxiv", "reddit", "products"}) {
    for (const int batch : {1024, 16384}) {
      add("padded", {shape, batch, false, {{15, 10}}});
      add("blocks_uniform", {shape, batch, true, {{15, 10}}});
    }
    add("blocks_weighted", {shape, 1024, true, {{15, 10}, 0, false, true}});
    add("padded_weighted", {shape, 1024, false, {{15, 10}, 0, false, true}});
    add("padded_weighted_replace", {shape, 1024, false, {{15, 10}, 0, true, true}});
  }
  for (const int batch : {64, 10'000, 100'000}) add_temporal(batch);
  SamplerCase both{"retail", 10'000, false, last_year({10, 10}, 10'000)};
  both.rule.weighted = true;
  add("temporal_weighted", both);
  add_index("index_times", {true, false});
  add_index("index_weights", {false, true});
}

}  // namespace bench
