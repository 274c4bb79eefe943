#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

#include "hopfuse/core/kokkos.hpp"

namespace bench {

using Exec = Kokkos::DefaultExecutionSpace;

inline constexpr int warm_up_calls = 3;
inline constexpr int timed_calls = 31;

/// One call on an idle instance: between CUDA events on a GPU, by the clock on a CPU.
inline double seconds_of(const std::function<void()>& call) {
  const Exec exec;
  exec.fence();
#ifdef KOKKOS_ENABLE_CUDA
  const auto make_event = [] {
    cudaEvent_t event = nullptr;
    cudaEventCreate(&event);
    return event;
  };
  static const cudaEvent_t start = make_event();
  static const cudaEvent_t stop = make_event();
  cudaEventRecord(start, exec.cuda_stream());
  call();
  cudaEventRecord(stop, exec.cuda_stream());
  cudaEventSynchronize(stop);
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, start, stop);
  return milliseconds * 1e-3;
#else
  const auto start = std::chrono::steady_clock::now();
  call();
  exec.fence();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
#endif
}

/// The median of call(i) over the timed calls, each after an untimed prepare(i). Calls that take
/// over `patience` seconds in all are repeated less often.
inline double median_seconds(const std::function<void(int)>& call,
                             const std::function<void(int)>& prepare = nullptr,
                             double patience = 2) {
  std::vector<double> times;
  double spent = 0;
  for (int i = 0; i < warm_up_calls + timed_calls; ++i) {
    if (prepare) prepare(i);
    const double seconds = seconds_of([&] { call(i); });
    if (i >= warm_up_calls || (i > 0 && spent > patience / 4)) times.push_back(seconds);
    spent += seconds;
    if (spent > patience && times.size() >= 3) break;
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace bench
