#pragma once
// Everything that differs between Kokkos versions, and the list of backends that are compiled.

#include <Kokkos_Core.hpp>
#include <cstdint>

#ifdef KOKKOS_ENABLE_SERIAL
#define HOPFUSE_IF_SERIAL(...) __VA_ARGS__
#else
#define HOPFUSE_IF_SERIAL(...)
#endif
#ifdef KOKKOS_ENABLE_OPENMP
#define HOPFUSE_IF_OPENMP(...) __VA_ARGS__
#else
#define HOPFUSE_IF_OPENMP(...)
#endif
#ifdef KOKKOS_ENABLE_CUDA
#define HOPFUSE_IF_CUDA(...) __VA_ARGS__
#else
#define HOPFUSE_IF_CUDA(...)
#endif

#define HOPFUSE_FOR_EACH_BACKEND(X)    \
  HOPFUSE_IF_SERIAL(X(Kokkos::Serial)) \
  HOPFUSE_IF_OPENMP(X(Kokkos::OpenMP)) \
  HOPFUSE_IF_CUDA(X(Kokkos::Cuda))

#ifdef __CUDA_ARCH__
#define HOPFUSE_UNROLL _Pragma("unroll")
#else
#define HOPFUSE_UNROLL
#endif

namespace hopfuse::detail {

template <class Exec>
inline constexpr bool is_host = std::is_same_v<typename Exec::memory_space, Kokkos::HostSpace>;

#define HOPFUSE_IS_EXEC(Space) || std::is_same_v<Exec, Space>
template <class Exec>
inline constexpr bool is_backend = false HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_IS_EXEC);
#undef HOPFUSE_IS_EXEC

template <class Exec, class MemorySpace>
inline constexpr bool can_access = Kokkos::SpaceAccessibility<Exec, MemorySpace>::accessible;

template <class View>
inline constexpr int rank_of = static_cast<int>(View::traits::rank);

/// Without the hint, a functor past 512 bytes goes through constant memory, which synchronises.
using LightWeight = Kokkos::Experimental::WorkItemProperty::HintLightWeight_t;

template <class Exec, class... Traits>
using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>, LightWeight, Traits...>;

template <class Exec, class Body>
void parallel_for(const char* label, const Exec& exec, std::int64_t count, const Body& body) {
  if (count > 0) Kokkos::parallel_for(label, Range<Exec>(exec, 0, count), body);
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T ceil_div(T a, T b) {
  return (a + b - 1) / b;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION constexpr T round_up(T a, T multiple) {
  return ceil_div(a, multiple) * multiple;
}

/// Where a part starts, of `parts` equal ones of so many items.
KOKKOS_FORCEINLINE_FUNCTION constexpr std::int64_t even_start(std::int64_t items, std::int64_t part,
                                                              std::int64_t parts) {
  return items * part / parts;
}

/// Of a number that is not 0.
KOKKOS_FORCEINLINE_FUNCTION int highest_bit(std::uint32_t value) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(static_cast<int>(value));
#else
  return 31 - __builtin_clz(value);
#endif
}

KOKKOS_FORCEINLINE_FUNCTION int count_bits(std::uint32_t value) {
#ifdef __CUDA_ARCH__
  return __popc(value);
#else
  return __builtin_popcount(value);
#endif
}

/// The bits that numbers below a count of up to 2^32 need, and at least 1.
inline int bits_for(std::int64_t count) { return highest_bit(max<std::int64_t>(count - 1, 1)) + 1; }

KOKKOS_FORCEINLINE_FUNCTION void prefetch(const void* address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#else
  __builtin_prefetch(address);
#endif
}

}  // namespace hopfuse::detail
