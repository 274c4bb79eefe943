#pragma once

#include "hopfuse/core/cuda/runtime.hpp"
#include "hopfuse/core/workspace.hpp"
#include "hopfuse/nn/model.hpp"

namespace hopfuse::nn {

/// Runs a step's two halves side by side, on streams of its own. The first step of each slot warms
/// their workspaces, the second is captured, and the rest replay that graph on the caller's stream.
class CapturedSteps {
 public:
  CapturedSteps() : learning_(true), preparing_(false) {}

  template <class Learn, class Prepare>
  void run(const Kokkos::Cuda& exec, int slot, const Learn& learn, const Prepare& prepare) {
    using detail::check_cuda;
    const auto queue = [&] {
      preparing_.follow(learning_);
      prepare(preparing_.instance);
      learn(learning_.instance);
      learning_.follow(preparing_);
    };
    if (!is_warm_[slot]) {
      exec.fence();
      queue();
      learning_.instance.fence();
      is_warm_[slot] = true;
      return;
    }
    if (!graphs_[slot]) graphs_[slot] = capture(learning_.stream.get(), queue);
    check_cuda(cudaGraphLaunch(graphs_[slot].get(), exec.cuda_stream()));
  }

 private:
  template <class Handle>
  using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

  struct Lane {
    Owned<cudaStream_t> stream;
    Owned<cudaEvent_t> reached;
    Kokkos::Cuda instance;

    explicit Lane(bool urgent) : stream(make_stream(urgent)), instance(stream.get()) {
      cudaEvent_t event = nullptr;
      detail::check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
      reached.reset(event, cudaEventDestroy);
    }
    Lane(const Lane&) = delete;
    Lane& operator=(const Lane&) = delete;
    ~Lane() { release_workspace(instance); }

    void follow(const Lane& other) const {
      detail::check_cuda(cudaEventRecord(other.reached.get(), other.stream.get()));
      detail::check_cuda(cudaStreamWaitEvent(stream.get(), other.reached.get(), 0));
    }
  };

  /// Learning is a chain of small kernels, which should not queue behind the large one that
  /// samples.
  static Owned<cudaStream_t> make_stream(bool urgent) {
    int lowest = 0;
    int highest = 0;
    detail::check_cuda(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    cudaStream_t stream = nullptr;
    detail::check_cuda(
        cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, urgent ? highest : lowest));
    return {stream, cudaStreamDestroy};
  }

  template <class Queue>
  static Owned<cudaGraphExec_t> capture(cudaStream_t stream, const Queue& queue) {
    using detail::check_cuda;
    cudaGraph_t graph = nullptr;
    check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    try {
      queue();
    } catch (...) {
      cudaStreamEndCapture(stream, &graph);
      throw;
    }
    check_cuda(cudaStreamEndCapture(stream, &graph));
    const Owned<cudaGraph_t> owned(graph, cudaGraphDestroy);
    cudaGraphExec_t replay = nullptr;
    check_cuda(
        cudaGraphInstantiateWithFlags(&replay, graph, cudaGraphInstantiateFlagUseNodePriority));
    return {replay, cudaGraphExecDestroy};
  }

  Lane learning_;
  Lane preparing_;
  std::array<bool, slot_count> is_warm_{};
  std::array<Owned<cudaGraphExec_t>, slot_count> graphs_;
};

}  // namespace hopfuse::nn
