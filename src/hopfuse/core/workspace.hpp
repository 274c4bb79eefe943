#pragma once
// The scratch memory and the error flag that hopfuse keeps for each execution space instance.

#include <cstddef>
#include <mutex>
#include <vector>

#include "hopfuse/core/matrix_ref.hpp"
#include "hopfuse/core/memory.hpp"
#include "hopfuse/core/types.hpp"

namespace hopfuse {

/// Waits for the instance, then throws Error if a kernel on it met an id out of range, or a
/// window in a View that starts after its end.
template <class Exec>
void check(const Exec& exec);

/// The scratch memory that the instance holds now.
template <class Exec>
std::size_t workspace_bytes(const Exec& exec);

/// Waits for the instance and frees its scratch memory, which Kokkos::finalize otherwise does.
/// CUDA graphs captured on the instance must not be launched afterwards.
template <class Exec>
void release_workspace(const Exec& exec);

namespace detail {

enum class IdArray : int { roots, samples };

[[noreturn]] void fail_id_out_of_range(IdArray array, std::int64_t index, NodeId id, NodeId limit);

/// Where kernels report a bad id, in memory that the host reads without a copy.
struct Fault {
  static constexpr std::uint64_t none = ~std::uint64_t{0};
  static constexpr std::uint64_t reversed_window = none - 1;

  // One word, so that two threads' reports cannot mix.
  volatile std::uint64_t report = none;
  volatile NodeId limit = 0;

  KOKKOS_INLINE_FUNCTION void raise(IdArray array, std::int64_t row, NodeId id, NodeId nodes) {
    limit = nodes;
    Kokkos::memory_fence();
    report = static_cast<std::uint64_t>(array) << 63 | static_cast<std::uint64_t>(row) << 32 |
             static_cast<std::uint32_t>(id);
  }

  void throw_if_raised();
};

/// Hands out aligned pieces of one buffer. Without a buffer it only measures.
class Arena {
 public:
  Arena() = default;
  explicit Arena(char* base) : base_(base) {}

  template <class T>
  T* take(std::int64_t count) {
    constexpr std::size_t alignment = 128;
    T* piece = base_ == nullptr ? nullptr : reinterpret_cast<T*>(base_ + used_);
    used_ += round_up(count * sizeof(T), alignment);
    return piece;
  }

  std::size_t used() const { return used_; }

 private:
  char* base_ = nullptr;
  std::size_t used_ = 0;
};

template <class Exec>
struct WorkspaceState;

/// One call's exclusive use of the instance's workspace.
template <class Exec>
class Workspace {
 public:
  /// Throws if an earlier kernel on the instance reported a fault.
  explicit Workspace(const Exec& exec);

  /// A quarter of the memory that was free when it was last measured.
  std::size_t default_budget() const;
  std::size_t measure_default_budget();
  Fault* fault() const;

  /// Runs carve(arena) twice: to measure, then on a buffer of that size. Returns the second result.
  template <class Carve>
  auto carve(const Carve& carve) {
    Arena measure;
    carve(measure);
    Arena arena(reserve(measure.used()));
    return carve(arena);
  }

 private:
  char* reserve(std::size_t bytes);

  const Exec& exec_;
  WorkspaceState<Exec>& state_;
  std::lock_guard<std::mutex> lock_;
};

}  // namespace detail
}  // namespace hopfuse
