#include "hopfuse/core/exchange.hpp"

#include <cstring>

#include "hopfuse/core/memory.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "hopfuse/core/cuda/runtime.hpp"
#endif

namespace hopfuse::detail {

Traffic Traffic::of(const Ranks& ranks, const Starts& sent) {
  std::vector<Note> counts(ranks.size());
  for (int r = 0; r < ranks.size(); ++r) counts[r] = {sent[r + 1] - sent[r]};
  Traffic traffic{sent, {0}};
  for (const Note& count : ranks.tell(counts)) {
    traffic.received.push_back(traffic.received.back() + count[0]);
  }
  return traffic;
}

template <class Exec>
void copy_bytes([[maybe_unused]] const Exec& exec, void* to, const void* from, std::int64_t bytes) {
  if (bytes == 0) return;
  if constexpr (is_host<Exec>) {
    std::memcpy(to, from, bytes);
  } else {
    HOPFUSE_IF_CUDA(
        check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, exec.cuda_stream()));)
  }
}

template <class Exec>
void Exchange<Exec>::start() {
  if (is_host<Exec> || ranks_.size() == 1 || ranks_.reaches_gpu_memory()) {
    exec_.fence();
    in_flight_ = ranks_.start(sent_, received_);
    return;
  }
  const auto room = [](const Message& message) {
    return round_up<std::int64_t>(message.bytes, 128);
  };
  std::int64_t bytes = 0;
  for (const Message& message : sent_) bytes += room(message);
  for (const Message& message : received_) bytes += room(message);
  char* next = ranks_.staging().reserve(bytes);
  for (Message& message : sent_) {
    copy_bytes(exec_, next, message.data, message.bytes);
    message.data = std::exchange(next, next + room(message));
  }
  staged_ = received_;
  for (Message& message : staged_) message.data = std::exchange(next, next + room(message));
  exec_.fence();
  in_flight_ = ranks_.start(sent_, staged_);
}

template <class Exec>
void Exchange<Exec>::finish() {
  in_flight_.reset();
  for (std::size_t i = 0; i < staged_.size(); ++i) {
    copy_bytes(exec_, received_[i].data, staged_[i].data, staged_[i].bytes);
  }
  // The next exchange may be on another instance, and takes the same staging memory.
  if (!staged_.empty()) exec_.fence();
}

template <class Exec>
SumOverRanks<Exec>::SumOverRanks(const Ranks& ranks, float* values, std::int64_t count)
    : ranks_(ranks), values_(values), count_(count) {
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (!is_host<Exec>) {
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    ready_.reset(event, cudaEventDestroy);
    if (!ranks.reaches_gpu_memory()) staged_ = allocate_pinned("a sum", count * sizeof(float));
  }
#endif
}

// A CPU's network works while the processor goes on. A GPU goes on while its host does the sum.
template <class Exec>
InFlight SumOverRanks<Exec>::start(const Exec& exec) {
  if constexpr (is_host<Exec>) {
    exec.fence();
    return ranks_.start_sum(values_, count_);
  } else {
    if (staged_) copy_bytes(exec, staged_.get(), values_, count_ * sizeof(float));
    HOPFUSE_IF_CUDA(
        check_cuda(cudaEventRecord(static_cast<cudaEvent_t>(ready_.get()), exec.cuda_stream()));)
    return nullptr;
  }
}

template <class Exec>
void SumOverRanks<Exec>::finish(const Exec& exec) {
  if constexpr (!is_host<Exec>) {
    HOPFUSE_IF_CUDA(check_cuda(cudaEventSynchronize(static_cast<cudaEvent_t>(ready_.get())));)
    ranks_.start_sum(staged_ ? reinterpret_cast<float*>(staged_.get()) : values_, count_);
  }
  if (staged_) copy_bytes(exec, values_, staged_.get(), count_ * sizeof(float));
}

#define HOPFUSE_INSTANTIATE(Exec)                                          \
  template void copy_bytes(const Exec&, void*, const void*, std::int64_t); \
  template class Exchange<Exec>;                                           \
  template class SumOverRanks<Exec>;
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
