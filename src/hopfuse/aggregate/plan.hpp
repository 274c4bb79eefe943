#pragma once
// How a call is carried out. Its hops are cut into stages. A stage reduces the trees of its rows in
// one kernel; after a cut, the rows are the distinct nodes reached, and their results form a table
// that the stage above reads in place of the features. Nodes that carry times cannot be shared, so
// there each pick is a row, and the roots go in batches whose picks fit the workspace.

#include "hopfuse/aggregate/call.hpp"
#include "hopfuse/aggregate/long_rows.hpp"
#include "hopfuse/sample/hop.hpp"

namespace hopfuse::detail {

enum class Pass {
  gather,
  /// Adds with atomics.
  scatter,
  /// Each destination row has one owner, which reads all the lists.
  ordered_scatter,
  /// Finds where each maximum came from.
  argmax
};

enum class Drawing {
  /// Uniform draws are cheap enough for the kernel that uses them.
  in_kernel,
  /// The other rules would take its registers, so kernels of their own store the picks first.
  ahead,
  saved
};

Drawing drawing_for(const Call& call, int hops, Pass pass);

/// The matrices that a call reads and writes: one with a row for each node, and one for each root.
struct Operands {
  std::int64_t width;
  int scalar_size;
  /// From one column to the next.
  std::int64_t node_stride;
  std::int64_t root_stride;
};

struct Job : Operands {
  const Call& call;
  int hops;
  Pass pass;
  Drawing drawing;
  int real_size;
  Machine machine;
  bool warp_level;

  bool reads_host_memory() const { return call.cache.source != nullptr; }
  /// Of an entry of the nodes' matrix: a feature, or its gradient.
  int node_entry_size() const {
    return pass == Pass::gather || pass == Pass::argmax ? scalar_size : real_size;
  }
  int shortest_chunk() const {
    return machine.is_gpu ? tuning::shortest_gpu_chunk : tuning::shortest_cpu_chunk;
  }
  bool by_time() const { return drawing == Drawing::ahead && call.options.time.is_set(); }
  bool has_node_times() const { return by_time() && call.options.time.gives_nodes_times(); }
  /// No more than a row can give. all_neighbors remains only where no fanout can stand for it.
  int effective_fanout(int hop) const;
};

struct Stage {
  Hops hops;
  /// One hop whose lists are runs of an array: all the candidates, or the rows below. Then
  /// hops.leaves() is only a typical length.
  bool whole_rows = false;
  /// Whether the longest of those go in chunks.
  bool cuts_rows = false;
  /// Whether leaves carry weights. A mean over one hop divides at the end instead.
  bool weighted = false;
  /// Whether the rows are all the nodes, which saves finding those that are reached.
  bool all_nodes = false;
  std::int64_t max_rows = 0;
  /// If not 0, the lists are stored, this many at a time, before they are used.
  std::int64_t stored_rows = 0;
  /// If not 0, all rows finish this many bytes of columns before the next, so that these stay in
  /// L2.
  int tile_bytes = 0;

  double expected_rows = 0;
  double expected_leaves = 0;
  double expected_distinct_leaves = 0;
};

struct Plan {
  std::array<Stage, max_hops> stages;
  int stage_count = 0;
  /// Tables hold this many columns; a wider job takes several passes.
  std::int64_t pass_columns = 0;
  std::int64_t table_pitch = 0;
  std::int64_t list_bytes = 0;
  /// Whether a pass works on row-major copies of the nodes' and the roots' matrices.
  bool copies_nodes = false;
  bool copies_roots = false;
};

/// The cheapest plan whose buffers fit the budget. Throws OutOfMemory if there is none.
Plan make_plan(const Job& job, std::size_t budget);

/// A plan's pieces of the workspace. Stage 0 has the roots, so no frontier, and a table only as
/// their copy.
struct Buffers {
  std::array<Frontier, max_hops> frontiers;
  std::array<void*, max_hops> tables{};
  /// For Pass::argmax, the node that each maximum came from.
  std::array<NodeId*, max_hops> winners{};
  /// `opened` where a stage needs all its rows' candidates by time; `starts` too if its picks are
  /// the rows of the next.
  std::array<CountedHop, max_hops> counted{};
  std::array<Chunks, max_hops> chunks{};
  void* partials = nullptr;
  void* node_copy = nullptr;
  std::int64_t* scan = nullptr;
  char* spill = nullptr;
  char* lists = nullptr;

  Buffers(Arena& arena, const Job& job, const Plan& plan);
};

/// The inner nodes of one padded tree, which need a share each while its leaves are weighed.
inline std::int64_t inner_nodes(const Hops& hops) {
  std::int64_t nodes = 0;
  for (int level = 0; level < hops.depth; ++level) nodes += hops.width(level);
  return nodes;
}

}  // namespace hopfuse::detail
