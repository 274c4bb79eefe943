#pragma once

#include <Kokkos_Macros.hpp>
#include <cmath>
#include <cstdint>

namespace hopfuse::detail {

/// A counter-based generator: value i of a stream is a pure function of the stream's key and i.
class RandomStream {
 public:
  RandomStream() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit RandomStream(std::uint64_t seed) : key_(mix(seed)) {}

  /// An independent stream for each index.
  KOKKOS_FORCEINLINE_FUNCTION RandomStream fork(std::uint64_t index) const {
    RandomStream child;
    child.key_ = bits(index);
    return child;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t bits(std::uint64_t i) const {
    return mix(key_ + (i + 1) * 0x9E3779B97F4A7C15ULL);
  }

  /// Uniform in [0, bound), with a bias under bound / 2^64.
  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t below(std::uint64_t i, std::uint64_t bound) const {
#ifdef __CUDA_ARCH__
    return __umul64hi(bits(i), bound);
#else
    return static_cast<std::uint64_t>((static_cast<__uint128_t>(bits(i)) * bound) >> 64);
#endif
  }

  /// Uniform in (0, 1).
  KOKKOS_FORCEINLINE_FUNCTION double unit(std::uint64_t i) const {
    return static_cast<double>((bits(i) >> 11) | 1U) * 0x1p-53;
  }

  /// Takes values 2i and 2i + 1. Backends may round it differently.
  KOKKOS_INLINE_FUNCTION double normal(std::uint64_t i) const {
    return ::sqrt(-2 * ::log(unit(2 * i))) * ::cos(6.283185307179586 * unit(2 * i + 1));
  }

 private:
  // The finaliser of SplitMix64.
  KOKKOS_FORCEINLINE_FUNCTION static std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL;
    return z ^ (z >> 31);
  }

  std::uint64_t key_;
};

/// Of the numbers below `size`: a Feistel network, repeated until it lands in range.
struct RandomPermutation {
  RandomStream random;
  std::int64_t size;

  KOKKOS_INLINE_FUNCTION std::int64_t operator()(std::int64_t number) const {
    int half = 1;
    while ((std::int64_t{1} << 2 * half) < size) ++half;
    const std::uint64_t mask = (std::uint64_t{1} << half) - 1;
    std::uint64_t id = number;
    do {
      for (std::uint64_t round = 0; round < 4; ++round) {
        const std::uint64_t low = id & mask;
        id = low << half | ((id >> half) ^ (random.bits(low * 4 + round) & mask));
      }
    } while (id >= static_cast<std::uint64_t>(size));
    return static_cast<std::int64_t>(id);
  }
};

}  // namespace hopfuse::detail
