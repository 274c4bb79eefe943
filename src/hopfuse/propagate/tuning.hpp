#pragma once
// Constants that affect speed and never results, beyond rounding. Measured on an H100 and an EPYC.

#include <cstddef>
#include <cstdint>

namespace hopfuse::detail::tuning {

/// What a task costs beside its edges, in edges.
inline constexpr int task_cost = 8;
/// The cost of a batch. A small graph's are smaller on a GPU,
/// so that there are this many for each multiprocessor.
inline constexpr int cpu_batch = 8192;
inline constexpr int largest_gpu_batch = 512;
inline constexpr int smallest_gpu_batch = 64;
inline constexpr int batches_per_processor = 16;
/// A chunk is two batches long, or this. Joining shorter ones costs more than it saves.
inline constexpr int shortest_chunk = 512;
/// A task is shared by as many groups of lanes as get this many edges each.
inline constexpr int edges_per_part = 32;

/// Tasks are sorted by length only among so many neighbours, which keeps the locality of the order.
inline constexpr int sorted_window = 1024;
/// `binned` gives a whole block to a row of this many edges.
inline constexpr int block_row = 1024;

/// All rows finish this many bytes of columns before the next, so that more rows stay in L2.
inline constexpr int tile_bytes = 128;

/// A wide job goes in several passes over the columns, to stay within this workspace.
inline constexpr std::size_t pass_bytes = std::size_t{2} << 30;
inline constexpr std::int64_t narrowest_pass = 32;

}  // namespace hopfuse::detail::tuning
