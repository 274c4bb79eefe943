#pragma once

#include "hopfuse/core/kokkos.hpp"

namespace hopfuse::detail {

/// Shows Kokkos Tools a kernel that Kokkos does not launch.
class ShownKernel {
 public:
  template <class Exec>
  ShownKernel(const char* label, const Exec& exec) : shown_(Kokkos::Tools::profileLibraryLoaded()) {
    if (shown_)
      Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(exec), &id_);
  }
  ShownKernel(const ShownKernel&) = delete;
  ShownKernel& operator=(const ShownKernel&) = delete;
  ~ShownKernel() {
    if (shown_) Kokkos::Tools::endParallelFor(id_);
  }

 private:
  bool shown_;
  std::uint64_t id_ = 0;
};

}  // namespace hopfuse::detail
