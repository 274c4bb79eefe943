#pragma once

#include <Kokkos_Macros.hpp>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

namespace hopfuse {

/// Nodes are numbered from 0.
using NodeId = std::int32_t;
/// An edge's position, or a number of edges.
using EdgeId = std::int64_t;
/// In any unit, over the whole range.
using Time = std::int64_t;

/// Pads samples where a row had too few edges.
inline constexpr NodeId no_node = -1;
/// The most nodes of a graph, and the most roots of a call.
inline constexpr std::int64_t max_nodes = std::numeric_limits<NodeId>::max();

/// Which kernels run. The samples are the same, and the values agree to rounding.
enum class KernelPath {
  /// The warp-level kernels on CUDA, and the portable ones elsewhere.
  fastest,
  portable
};

/// A storage type: the upper half of a float. Arithmetic on it is done in float.
class BFloat16 {
 public:
  BFloat16() = default;

  /// Rounds to nearest, ties to even. NaN stays NaN.
  KOKKOS_INLINE_FUNCTION explicit BFloat16(float value) {
    std::uint32_t word = 0;
    memcpy(&word, &value, sizeof word);
    const bool is_nan = (word & 0x7FFFFFFFU) > 0x7F800000U;
    word = is_nan ? word | 0x400000U : word + 0x7FFFU + ((word >> 16) & 1U);
    bits_ = static_cast<std::uint16_t>(word >> 16);
  }

  /// Exact.
  KOKKOS_FORCEINLINE_FUNCTION operator float() const {
    const std::uint32_t word = std::uint32_t{bits_} << 16;
    float value = 0;
    memcpy(&value, &word, sizeof value);
    return value;
  }

 private:
  std::uint16_t bits_;
};

/// Whether features may be stored as T.
template <class T>
inline constexpr bool is_feature_type =
    std::is_same_v<T, float> || std::is_same_v<T, double> || std::is_same_v<T, BFloat16>;

#define HOPFUSE_FOR_EACH_FEATURE_TYPE(X, Exec) X(Exec, float) X(Exec, double) X(Exec, BFloat16)

/// The type in which features of type Scalar are summed, and so the type of outputs and gradients.
template <class Scalar>
using RealOf = std::conditional_t<std::is_same_v<Scalar, double>, double, float>;

}  // namespace hopfuse
