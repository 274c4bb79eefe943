#pragma once
// A pool for the arrays of plans, which a simulation may make at every step. Asking the driver for
// each would take longer than the planning.

#include <memory>

#include "hopfuse/core/kokkos.hpp"

namespace hopfuse::detail {

/// Null if the pool cannot serve it. Other streams may use it once `exec` has been waited for.
std::shared_ptr<void> take_from_pool(const Kokkos::Cuda& exec, const char* label,
                                     std::size_t bytes);

/// Gives back to the driver what is not in use.
void empty_pool(const Kokkos::Cuda& exec);

}  // namespace hopfuse::detail
