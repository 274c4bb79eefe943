#include <map>

#include "files.hpp"
#include "host_features.hpp"
#include "measure.hpp"
#include "register.hpp"
#include "samplers.hpp"
#include "spmm.hpp"
#include "sweep.hpp"
#include "training.hpp"
#include "workload.hpp"

namespace {

using bench::Case;
using bench::Method;

/// Cases by name. One is measured once, though it may be the baseline of several.
class Suite {
 public:
  /// `baselines` maps the name of a counter to the case whose time it reports.
  void add(const std::string& name, const Case& timed,
           const std::map<std::string, Case>& baselines = {}) {
    bench::add_benchmark(
        name, benchmark::kMicrosecond,
        [this, timed, baselines](benchmark::State& state) { report(state, timed, baselines); });
  }

 private:
  const bench::Measurement& measured(const Case& c) {
    std::string key =
        hopfuse::detail::concat(c.shape, ' ', c.batch, ' ', c.width, ' ', c.backward, c.bfloat16,
                                c.deterministic, c.saved_samples, c.weighted, c.temporal,
                                int(c.method), int(c.reduce), int(c.sharing), int(c.path));
    for (const int fanout : c.fanouts) key += hopfuse::detail::concat(' ', fanout);
    const auto found = measurements_.find(key);
    return found != measurements_.end() ? found->second : measurements_[key] = bench::measure(c);
  }

  void report(benchmark::State& state, const Case& timed,
              const std::map<std::string, Case>& baselines) {
    const bench::Measurement result = measured(timed);
    state.SetIterationTime(result.seconds);
    state.SetBytesProcessed(static_cast<std::int64_t>(result.bytes));
    state.counters["bytes"] = result.bytes;
    state.counters["workspace"] = result.workspace_bytes;
    for (const auto& [counter, baseline] : baselines)
      state.counters[counter + "_us"] = measured(baseline).seconds * 1e6;
  }

  std::map<std::string, bench::Measurement> measurements_;
};

template <class Member, class Value>
Case with(Case changed, Member Case::*member, const Value& value) {
  changed.*member = value;
  return changed;
}

std::string name_of(const std::string& word, const Case& c) {
  return hopfuse::detail::concat(word, '/', c.shape,
                                 c.batch > 0 ? hopfuse::detail::concat('/', c.batch) : "");
}

void add_beside_floor(Suite& suite, const std::string& word, const Case& c) {
  Case floor{c.shape, c.batch, c.backward, Method::floor, c.fanouts, c.width};
  suite.add(name_of(word, c), c, {{"floor", floor}});
}

/// Variants are reported beside the plain call.
void add_variants(Suite& suite, const Case& forward) {
  const Case backward = with(forward, &Case::backward, true);
  const auto add = [&](const std::string& word, const Case& c) {
    suite.add(name_of(word, c), c, {{"plain", c.backward ? backward : forward}});
  };
  add("bfloat16", with(forward, &Case::bfloat16, true));
  add("bfloat16_unshared",
      with(with(forward, &Case::bfloat16, true), &Case::sharing, hopfuse::Sharing::never));
  add("weighted", with(forward, &Case::weighted, true));
  add("max", with(forward, &Case::reduce, hopfuse::Reduce::max));
  add("unshared", with(forward, &Case::sharing, hopfuse::Sharing::never));
  add("shared", with(forward, &Case::sharing, hopfuse::Sharing::always));
  add("gradient_unshared", with(backward, &Case::sharing, hopfuse::Sharing::never));
  add("gradient_shared", with(backward, &Case::sharing, hopfuse::Sharing::always));
  add("gradient_max", with(backward, &Case::reduce, hopfuse::Reduce::max));
  add("gradient_saved", with(backward, &Case::saved_samples, true));
  if (hopfuse::detail::is_host<bench::Exec>) return;
  add("gradient_ordered", with(backward, &Case::deterministic, true));
  add("portable", with(forward, &Case::path, hopfuse::KernelPath::portable));
  add("gradient_portable", with(backward, &Case::path, hopfuse::KernelPath::portable));
}

void add_shape(Suite& suite, const std::string& shape) {
  for (const int batch : {1024, 16384}) {
    for (const bool backward : {false, true}) {
      const Case c{shape, batch, backward};
      const Case floor = with(c, &Case::method, Method::floor);
      const Case paper = with(c, &Case::method, Method::paper);
      suite.add(name_of(backward ? "backward" : "fused", c), c,
                {{"floor", floor}, {"paper", paper}});
      suite.add(name_of(backward ? "floor_scatter" : "floor", c), floor);
      suite.add(name_of(backward ? "paper_scatter" : "paper", c), paper);
    }
    add_variants(suite, {shape, batch});
    add_beside_floor(suite, "fanout25x10",
                     with(Case{shape, batch}, &Case::fanouts, std::vector{25, 10}));
    add_beside_floor(suite, "one_hop", with(Case{shape, batch}, &Case::fanouts, std::vector{25}));
    add_beside_floor(suite, "three_hops",
                     with(Case{shape, batch}, &Case::fanouts, std::vector{15, 10, 5}));
  }
  for (const int batch : {1, 64}) add_beside_floor(suite, "fused", {shape, batch});
  const Case refresh{shape, 0};
  suite.add(name_of("refresh", refresh), refresh,
            {{"unshared", with(refresh, &Case::sharing, hopfuse::Sharing::never)}});
  for (const int width : {7, 1433}) {
    // 1,433 columns of products' nodes would take 14 GB.
    if (width > 1000 && shape == "products") continue;
    for (const int batch : {1024, 16384}) {
      add_beside_floor(suite, "width" + std::to_string(width),
                       with(Case{shape, batch}, &Case::width, width));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("backend", bench::Exec::name());
  Suite suite;
  for (const char* shape : {"arxiv", "reddit", "products"}) add_shape(suite, shape);
  const Case retail{"retail", 10'000, false, Method::hopfuse, {10, 10}, 64};
  for (const bool backward : {false, true}) {
    const Case plain = with(retail, &Case::backward, backward);
    suite.add(name_of(backward ? "gradient_windowed" : "windowed", plain),
              with(plain, &Case::temporal, true), {{"plain", plain}});
  }
  bench::register_sampler_benchmarks();
  HOPFUSE_IF_CUDA(bench::register_host_feature_benchmarks();)
  bench::register_hub_benchmarks();
  bench::register_spmm_benchmarks();
  bench::register_training_benchmarks();
  bench::register_file_benchmarks();
  bench::register_sweep_benchmarks();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  bench::Workload::release();
  bench::release_loaded();
  return bench::any_failed ? 1 : 0;
}
