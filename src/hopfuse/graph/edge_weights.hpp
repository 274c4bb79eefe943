#pragma once

#include "hopfuse/core/matrix_ref.hpp"
#include "hopfuse/core/types.hpp"

namespace hopfuse {

/// A View of rank 1, of float or double, that is read only while the call that takes it runs.
template <class MemorySpace>
class EdgeWeights {
 public:
  /// No weights.
  EdgeWeights() = default;

  template <class View, class = std::enable_if_t<Kokkos::is_view<View>::value>>
  EdgeWeights(const View& view) {
    using Real = typename View::non_const_value_type;
    static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>,
                  "hopfuse: weights are float or double");
    static_assert(std::is_same_v<typename View::memory_space, MemorySpace>,
                  "hopfuse: the weights must be in the graph's memory space");
    if constexpr (std::is_same_v<Real, float>) {
      floats_ = detail::vector_ref<const float>(view);
    } else {
      doubles_ = detail::vector_ref<const double>(view);
    }
  }

  EdgeId size() const { return floats_.size + doubles_.size; }
  KOKKOS_FORCEINLINE_FUNCTION double operator[](EdgeId e) const {
    return floats_.size > 0 ? floats_[e] : doubles_[e];
  }

 private:
  detail::VectorRef<const float> floats_;
  detail::VectorRef<const double> doubles_;
};

}  // namespace hopfuse
