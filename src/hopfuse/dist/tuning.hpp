#pragma once
// Constants that affect speed and never results, beyond rounding.

#include <cstdint>

namespace hopfuse::detail::tuning {

/// What one round of messages may hold on a rank. A CPU's should stay in its cache.
struct Round {
  std::int64_t picks;
  std::int64_t row_bytes;
};
inline constexpr Round cpu_round{1 << 19, 2 << 20};
inline constexpr Round gpu_round{1 << 24, 256 << 20};

/// Sending a partial sum, relative to reading a row.
inline constexpr double sent_row = 4;

/// The buffers of a halo may take this much of a rank's own features' memory, or so many bytes.
inline constexpr double halo_share = 0.75;
inline constexpr std::int64_t small_halo_bytes = 32 << 20;
/// Tiles are whole cache lines.
inline constexpr std::int64_t halo_tile_step = 64;

}  // namespace hopfuse::detail::tuning
