#pragma once

#include <vector>

#include "hopfuse/core/memory.hpp"

namespace hopfuse::detail {

/// Scratch memory for a round of messages, whose sizes are learnt one by one. After a round that
/// outgrew it, it becomes one buffer again, so rounds of similar size allocate nothing.
template <class MemorySpace>
class Pool {
 public:
  /// Never null.
  template <class T, class Exec>
  T* take(const Exec& exec, std::int64_t count) {
    const auto bytes = round_up<std::size_t>(max<std::int64_t>(count, 1) * sizeof(T), 128);
    wanted_ += bytes;
    if (wanted_ <= buffer_.size()) return reinterpret_cast<T*>(buffer_.data() + wanted_ - bytes);
    return reinterpret_cast<T*>(
        extra_.emplace_back(allocate<char*>(exec, "messages", bytes)).data());
  }

  /// A round of one piece.
  template <class T, class Exec>
  T* take_only(const Exec& exec, std::int64_t count) {
    if (count * sizeof(T) > buffer_.size()) regrow(exec, count * sizeof(T));
    return reinterpret_cast<T*>(buffer_.data());
  }

  std::size_t bytes() const { return buffer_.size(); }

  template <class Exec>
  void start_round(const Exec& exec) {
    const std::size_t wanted = std::exchange(wanted_, 0);
    if (!extra_.empty()) regrow(exec, wanted + wanted / 8);
  }

 private:
  template <class Exec>
  void regrow(const Exec& exec, std::size_t bytes) {
    exec.fence();
    extra_.clear();
    buffer_ = {};
    buffer_ = allocate<char*>(exec, "scratch memory", bytes);
  }

  using Buffer = Kokkos::View<char*, Kokkos::LayoutRight, MemorySpace>;
  Buffer buffer_;
  std::vector<Buffer> extra_;
  std::size_t wanted_ = 0;
};

}  // namespace hopfuse::detail
