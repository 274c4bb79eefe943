#pragma once

#include <memory>
#include <vector>

#include "hopfuse/core/memory.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "hopfuse/core/cuda/pool.hpp"
#endif

namespace hopfuse::detail {

/// Keeps Views of any type alive for the plain pointers that kernels take.
class KeptArrays {
 public:
  template <class View>
  auto* keep(const View& view) {
    views_.push_back(std::make_shared<View>(view));
    return view.data();
  }

  /// A new array, not initialised.
  template <class T, class Exec>
  T* make(const Exec& exec, const char* label, std::int64_t count) {
#ifdef KOKKOS_ENABLE_CUDA
    if constexpr (!is_host<Exec>) {
      if (const auto pooled = take_from_pool(exec, label, count * sizeof(T))) {
        views_.push_back(pooled);
        return static_cast<T*>(pooled.get());
      }
    }
#endif
    return keep(allocate<T*>(exec, label, count));
  }

 private:
  std::vector<std::shared_ptr<const void>> views_;
};

}  // namespace hopfuse::detail
