#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "hopfuse/core/kokkos.hpp"

namespace support {

/// What Kokkos Tools saw during a call.
struct Events {
  static inline int allocations = 0;
  static inline std::vector<std::string> kernels;

  template <class Call>
  static void watch(const Call& call) {
    namespace tools = Kokkos::Tools::Experimental;
    allocations = 0;
    kernels.clear();
    // Kokkos 4 reports an allocation of no bytes at every CUDA team launch.
    tools::set_allocate_data_callback([](auto, const char*, const void*, std::uint64_t bytes) {
      allocations += bytes > 0 ? 1 : 0;
    });
    tools::set_begin_parallel_for_callback(
        [](const char* label, std::uint32_t, std::uint64_t*) { kernels.emplace_back(label); });
    call();
    tools::set_allocate_data_callback(nullptr);
    tools::set_begin_parallel_for_callback(nullptr);
  }

  static bool saw(const std::string& label) {
    return std::find(kernels.begin(), kernels.end(), label) != kernels.end();
  }
};

}  // namespace support
