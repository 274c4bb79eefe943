#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "hopfuse/core/error.hpp"
#include "hopfuse/core/kokkos.hpp"

namespace hopfuse::detail {

/// Bytes that this process can still take: on a host, within its control group's limit too.
std::size_t available_memory(Kokkos::HostSpace space);
HOPFUSE_IF_CUDA(std::size_t available_memory(Kokkos::CudaSpace space);)

std::string format_bytes(double bytes);

/// Random row reads miss the TLB on ordinary pages, and many systems give huge ones only on
/// request.
void request_huge_pages(void* data, std::size_t bytes);

/// Host memory that a GPU can read in place. Unlike a View, it may outlive Kokkos.
std::shared_ptr<char> allocate_pinned(const std::string& what, std::size_t bytes);

/// Linux grants more than it has and kills the process later, so ask first. The size is a double
/// so that products of untrusted extents cannot wrap.
template <class MemorySpace>
void require_memory(const std::string& what, double bytes) {
  constexpr double too_small_to_ask = 16 << 20;
  if (bytes < too_small_to_ask) return;
  const auto available = static_cast<double>(available_memory(MemorySpace{}));
  if (bytes > available) {
    fail<OutOfMemory>("not enough ", std::is_same_v<MemorySpace, Kokkos::HostSpace> ? "" : "GPU ",
                      "memory for ", what, ": ", format_bytes(bytes), " needed, ",
                      format_bytes(available), " available");
  }
}

/// A labelled, uninitialised, row-major View on the instance's memory space.
template <class DataType, class Exec, class... Extents>
Kokkos::View<DataType, Kokkos::LayoutRight, typename Exec::memory_space> allocate(
    const Exec& exec, const std::string& label, Extents... extents) {
  using View = Kokkos::View<DataType, Kokkos::LayoutRight, typename Exec::memory_space>;
  const double bytes = (sizeof(typename View::value_type) * ... * static_cast<double>(extents));
  require_memory<typename Exec::memory_space>(label, bytes);
  View view;
  try {
    view = View(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "hopfuse::" + label),
                static_cast<std::size_t>(extents)...);
  } catch (const std::exception&) {
    fail<OutOfMemory>("not enough memory for ", label, ": ", format_bytes(bytes), " were refused");
  }
  if constexpr (is_host<Exec>) request_huge_pages(view.data(), static_cast<std::size_t>(bytes));
  return view;
}

template <class T, class Exec>
using Array = Kokkos::View<T*, Kokkos::LayoutRight, typename Exec::memory_space>;

}  // namespace hopfuse::detail
