#include "hopfuse/core/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <limits>
#include <optional>

namespace hopfuse::detail {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

/// Reads a line such as "MemAvailable: 123 kB".
std::optional<std::size_t> kernel_figure(const char* path, const std::string& key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.rfind(key, 0) == 0) return std::stoull(line.substr(key.size())) * 1024;
  }
  return std::nullopt;
}

/// Batch systems and containers set their limit on this process's group or on one above it.
std::size_t control_group_limit() {
  std::size_t limit = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool version_2 = line.rfind("0::", 0) == 0;
    if (!version_2 && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    std::filesystem::path group = line.substr(line.find('/') + 1);
    for (;; group = group.parent_path()) {
      std::ifstream file(root / group / (version_2 ? "memory.max" : "memory.limit_in_bytes"));
      if (std::size_t bytes = 0; file >> bytes) limit = std::min(limit, bytes);
      if (!group.has_relative_path()) break;
    }
  }
  return limit;
}

}  // namespace

std::size_t available_memory(Kokkos::HostSpace /*space*/) {
  const std::size_t limit = control_group_limit();
  const std::size_t used = kernel_figure("/proc/self/status", "RssAnon:").value_or(0);
  return std::min(kernel_figure("/proc/meminfo", "MemAvailable:").value_or(unlimited),
                  limit - std::min(limit, used));
}

#ifdef KOKKOS_ENABLE_CUDA
std::size_t available_memory(Kokkos::CudaSpace /*space*/) {
  std::size_t free = 0;
  std::size_t total = 0;
  return cudaMemGetInfo(&free, &total) == cudaSuccess ? free : unlimited;
}
#endif

std::string format_bytes(double bytes) {
  constexpr std::array<const char*, 7> units{"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return concat(std::setprecision(3), bytes, ' ', units[unit]);
}

void request_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes < (std::size_t{4} << 20)) return;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t skipped = page - reinterpret_cast<std::uintptr_t>(data) % page;
  madvise(static_cast<char*>(data) + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
#endif
}

std::shared_ptr<char> allocate_pinned(const std::string& what, std::size_t bytes) {
  require_memory<Kokkos::HostSpace>(what, static_cast<double>(bytes));
#ifdef KOKKOS_ENABLE_CUDA
  void* data = nullptr;
  if (cudaHostAlloc(&data, bytes, cudaHostAllocPortable | cudaHostAllocMapped) != cudaSuccess) {
    cudaGetLastError();
    fail<OutOfMemory>("not enough pinned memory for ", what, ": ",
                      format_bytes(static_cast<double>(bytes)), " were refused");
  }
  return {static_cast<char*>(data), cudaFreeHost};
#else
  return {static_cast<char*>(::operator new(bytes)), [](char* data) { ::operator delete(data); }};
#endif
}

}  // namespace hopfuse::detail
