#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <string>

namespace bench {

inline bool any_failed = false;

/// Adds a benchmark that takes its own median and sets it as the time of its one iteration.
inline void add_benchmark(const std::string& name, benchmark::TimeUnit unit,
                          const std::function<void(benchmark::State&)>& run) {
  const auto once = [run](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) {
      try {
        run(state);
      } catch (const std::exception& error) {
        state.SkipWithError(error.what());
        any_failed = true;
      }
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), once)->Iterations(1)->UseManualTime()->Unit(unit);
}

}  // namespace bench
