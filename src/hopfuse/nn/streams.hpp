#pragma once

#include "hopfuse/core/random.hpp"

namespace hopfuse::nn {

enum class Purpose { parameters, steps, epochs, split, evaluation };

/// What one seed gives to each of the things that training draws.
KOKKOS_FORCEINLINE_FUNCTION detail::RandomStream stream_for(std::uint64_t seed, Purpose purpose) {
  return detail::RandomStream(seed).fork(static_cast<int>(purpose));
}

}  // namespace hopfuse::nn
