#include "hopfuse/core/workspace.hpp"

#include <map>
#include <memory>
#include <thread>

#ifdef KOKKOS_ENABLE_CUDA
#include "hopfuse/core/cuda/pool.hpp"
#include "hopfuse/core/cuda/runtime.hpp"
#endif

namespace hopfuse {
namespace detail {
namespace {

// A host call returns only when it is done, so what it must not share is the calling thread.
template <class Exec>
struct InstanceTraits {
  using FaultSpace = Kokkos::HostSpace;
  using Key = std::thread::id;
  static Key key(const Exec& /*exec*/) { return std::this_thread::get_id(); }
  static bool capturing(const Exec& /*exec*/) { return false; }
};

#ifdef KOKKOS_ENABLE_CUDA
template <>
struct InstanceTraits<Kokkos::Cuda> {
  using FaultSpace = Kokkos::CudaHostPinnedSpace;
  using Key = std::pair<cudaStream_t, std::thread::id>;
  static Key key(const Kokkos::Cuda& exec) {
    const bool per_thread = exec.cuda_stream() == cudaStreamPerThread;
    return {exec.cuda_stream(), per_thread ? std::this_thread::get_id() : std::thread::id()};
  }
  static bool capturing(const Kokkos::Cuda& exec) { return is_capturing(exec); }
};
#endif

template <class Exec>
void require_not_capturing(const Exec& exec) {
  require(!InstanceTraits<Exec>::capturing(exec),
          "the workspace cannot grow during a CUDA graph capture: make the same call once on this "
          "instance before capturing it");
}

template <class Exec>
std::size_t quarter_of_free_memory() {
  return available_memory(typename Exec::memory_space{}) / 4;
}

}  // namespace

template <class Exec>
struct WorkspaceState {
  std::mutex mutex;
  std::size_t default_budget = quarter_of_free_memory<Exec>();
  // Kokkos would initialise it on the default host backend, which another thread may not use.
  Kokkos::View<Fault, typename InstanceTraits<Exec>::FaultSpace> fault{
      Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("hopfuse::fault"))};
  Array<char, Exec> buffer;
  // Outgrown buffers stay while a captured graph may still point into them.
  std::vector<Array<char, Exec>> captured;

  WorkspaceState() { new (fault.data()) Fault; }

  static WorkspaceState& of(const Exec& exec) {
    static std::mutex registry_mutex;
    static std::map<typename InstanceTraits<Exec>::Key, std::unique_ptr<WorkspaceState>> registry;
    const std::lock_guard<std::mutex> lock(registry_mutex);
    if (registry.empty()) Kokkos::push_finalize_hook([] { registry.clear(); });
    auto& state = registry[InstanceTraits<Exec>::key(exec)];
    if (!state) {
      require_not_capturing(exec);
      state = std::make_unique<WorkspaceState>();
    }
    return *state;
  }
};

void fail_id_out_of_range(IdArray array, std::int64_t index, NodeId id, NodeId limit) {
  if (array == IdArray::roots) {
    fail("roots[", index, "] is ", id, ", but the graph has ", limit, " nodes");
  }
  fail("the samples of roots[", index, "] hold ", id, ", but the graph has ", limit, " nodes");
}

void Fault::throw_if_raised() {
  const std::uint64_t seen = report;
  if (seen == none) return;
  report = none;
  require(seen != reversed_window, "the window in the View starts after its end");
  fail_id_out_of_range(static_cast<IdArray>(seen >> 63), static_cast<std::int64_t>(seen << 1 >> 33),
                       static_cast<NodeId>(seen), limit);
}

template <class Exec>
Workspace<Exec>::Workspace(const Exec& exec)
    : exec_(exec), state_(WorkspaceState<Exec>::of(exec)), lock_(state_.mutex) {
  fault()->throw_if_raised();
}

template <class Exec>
std::size_t Workspace<Exec>::default_budget() const {
  return state_.default_budget;
}

template <class Exec>
std::size_t Workspace<Exec>::measure_default_budget() {
  return state_.default_budget = quarter_of_free_memory<Exec>();
}

template <class Exec>
Fault* Workspace<Exec>::fault() const {
  return state_.fault.data();
}

template <class Exec>
char* Workspace<Exec>::reserve(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  auto& buffer = state_.buffer;
  if (bytes > buffer.size()) {
    require_not_capturing(exec_);
    exec_.fence();
    buffer = Array<char, Exec>();
    buffer = allocate<char*>(exec_, "workspace", bytes);
  }
  if (InstanceTraits<Exec>::capturing(exec_) &&
      (state_.captured.empty() || state_.captured.back().data() != buffer.data())) {
    state_.captured.push_back(buffer);
  }
  return buffer.data();
}

}  // namespace detail

template <class Exec>
void check(const Exec& exec) {
  exec.fence();
  detail::WorkspaceState<Exec>::of(exec).fault().throw_if_raised();
}

template <class Exec>
std::size_t workspace_bytes(const Exec& exec) {
  auto& state = detail::WorkspaceState<Exec>::of(exec);
  const std::lock_guard<std::mutex> lock(state.mutex);
  std::size_t bytes = state.buffer.size();
  for (const auto& old : state.captured)
    bytes += old.data() == state.buffer.data() ? 0 : old.size();
  return bytes;
}

template <class Exec>
void release_workspace(const Exec& exec) {
  auto& state = detail::WorkspaceState<Exec>::of(exec);
  const std::lock_guard<std::mutex> lock(state.mutex);
  exec.fence();
  state.buffer = detail::Array<char, Exec>();
  state.captured.clear();
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (!detail::is_host<Exec>) detail::empty_pool(exec);
#endif
}

#define HOPFUSE_INSTANTIATE(Exec)                    \
  template class detail::Workspace<Exec>;            \
  template void check(const Exec&);                  \
  template std::size_t workspace_bytes(const Exec&); \
  template void release_workspace(const Exec&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse
