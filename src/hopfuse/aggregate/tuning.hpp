#pragma once
// Constants that affect speed and never results, beyond rounding. Measured on an H100 and an EPYC.

#include <cstddef>
#include <cstdint>

namespace hopfuse::detail::tuning {

/// What the planner counts beside the bytes of the rows that are read, in bytes.
struct Costs {
  /// Drawing one pick.
  double pick;
  /// Writing a table's row, relative to reading it.
  double table_row;
  /// Finding a frontier, for each node of the graph.
  double node;
  /// A further stage's launches.
  double stage;
  /// A place in a padded tree, whether a pick fills it or not.
  double padding;
  /// One more kernel.
  double launch;
};
inline constexpr Costs gpu_costs{96, 2, 10, 100e6, 64, 12e6};
inline constexpr Costs cpu_costs{128, 2, 12, 300e3, 32, 50e3};
/// A pick by weight, relative to a uniform one.
inline constexpr double weighted_pick = 6;

/// A row that a GPU reads from host memory, relative to one in its own.
inline constexpr double host_row = 20;

/// An entry that is far from the next of its row, as in a column-major matrix, in bytes.
inline constexpr double lone_entry = 40;
/// A copy of the features is not worth passes narrower than this.
inline constexpr std::int64_t narrowest_copied_pass = 16;

/// Whole rows are cut into chunks only where the graph has a row of eight of the shortest.
inline constexpr int shortest_gpu_chunk = 1024;
inline constexpr int shortest_cpu_chunk = 8192;
inline constexpr int chunks_worth_cutting = 8;
inline constexpr int most_chunks = 4096;

/// With this many picks for each node, nearly all are reached, and finding out which does not pay.
inline constexpr double picks_per_node_to_take_all = 4;

inline constexpr double reads_per_row_to_tile = 1.5;
/// Each half of an H100's L2 keeps its own copy of what its multiprocessors read.
inline constexpr double usable_cache = 0.45;
/// Rows of up to this many times L2 are read faster than their lists could be stored. An addition
/// that misses costs more, so a scatter tiles whatever does not fit.
inline constexpr double untiled_gather_in_caches = 1.5;
inline constexpr int narrowest_tile = 128;

inline constexpr std::size_t gpu_list_bytes = std::size_t{256} << 20;
inline constexpr std::size_t cpu_list_bytes = std::size_t{8} << 20;

/// What a batch of roots may reserve for its worst case, if a single root needs no more.
inline constexpr std::size_t batch_bytes = std::size_t{1} << 30;

/// Of 16 bytes each, for one GPU thread.
inline constexpr int loads_in_flight = 5;

/// The leaves that one thread takes of a list before more threads share it: when the list is
/// sampled, and when it is a whole row, whose length is only typical.
inline constexpr int sampled_part = 40;
inline constexpr int whole_row_part = 8;
inline constexpr int shortest_part = 10;
/// Leaves for one block, when it draws them and when it reads them from stored lists.
inline constexpr int drawn_leaves_per_block = 256;
inline constexpr int stored_leaves_per_block = 640;
/// Rows that a scatter asks L2 for before it adds to them.
inline constexpr int scatter_run = 10;
inline constexpr int ordered_blocks_per_processor = 2;

/// A CPU asks for rows this far ahead of those that it adds.
inline constexpr int bytes_ahead = 16 << 10;
inline constexpr int least_rows_ahead = 8;
inline constexpr int most_rows_ahead = 64;
inline constexpr int destinations_ahead = 8;
/// Where it asks only for the start of a row, the hardware follows with the rest.
inline constexpr int prefetched_bytes = 1024;

/// Keeps a team's work items within an int, and the tiles within a grid's y.
inline constexpr std::int64_t max_pass_columns = 1 << 19;

/// Long lists are summed in runs, so that late terms are not lost against a large total.
inline constexpr int summation_run = 1024;

}  // namespace hopfuse::detail::tuning
