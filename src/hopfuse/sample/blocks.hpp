#pragma once

#include <vector>

#include "hopfuse/sample/samples.hpp"

namespace hopfuse {

/// One hop as a small graph in compressed sparse rows. Its vertices are the destinations, in their
/// order, and then the other picked nodes in order of first pick. Row i is destination i.
///
/// The first block's destinations are the roots, and each later block's are all the vertices of
/// the one before. If picked nodes carry times, a vertex is a (node, time) pair.
template <class MemorySpace>
struct Block {
  template <class T>
  using Array = Kokkos::View<T*, Kokkos::LayoutRight, MemorySpace>;

  /// Where each destination's edges start, and then their number.
  Array<std::int32_t> indptr;
  /// For each edge, the vertex that it reads from.
  Array<NodeId> indices;
  /// For each edge, if EdgeOutputs asked for them.
  Array<EdgeId> edges;
  Array<Time> edge_times;
  /// For each vertex. A root without a time has the one that holds no edge back.
  Array<NodeId> nodes;
  Array<Time> node_times;
  /// The numbers of destinations, vertices and edges. The arrays may be longer.
  Array<std::int32_t> counts;
};

/// From the roots outwards, so a model applies them in reverse.
template <class MemorySpace>
using Blocks = std::vector<Block<MemorySpace>>;

namespace detail {

template <class Exec>
using BlocksOn = Blocks<typename Exec::memory_space>;

template <class Exec>
BlocksOn<Exec> allocate_blocks(const Exec& exec, const Request& request, EdgeOutputs outputs);
template <class Exec>
void fill_blocks(const Exec& exec, const Request& request, const BlocksOn<Exec>& blocks);
template <class Exec>
BlocksOn<Exec> exact_blocks(const Exec& exec, const Request& request, EdgeOutputs outputs);

}  // namespace detail

/// Allocates blocks for the worst case of up to that many roots. Throws OutOfMemory if they cannot
/// fit, as with all_neighbors they often do not.
template <class Exec>
Blocks<typename Exec::memory_space> make_blocks(const Exec& exec,
                                                const Graph<typename Exec::memory_space>& graph,
                                                std::int64_t num_roots, const Selection& selection,
                                                EdgeOutputs outputs = {}) {
  detail::require(num_roots >= 0, "num_roots is ", num_roots);
  return detail::allocate_blocks(
      exec, {detail::order_for(graph, selection), {nullptr, num_roots}, selection}, outputs);
}

/// Samples into blocks from make_blocks. The work is queued on `exec`, and the counts stay on the
/// device. Errors are as for sample_aggregate; on a GPU a root out of range is node -1, with no
/// edge.
template <class Exec, class Roots>
void sample_blocks(const Exec& exec, const Graph<typename Exec::memory_space>& graph,
                   const Roots& roots, const Blocks<typename Exec::memory_space>& blocks,
                   const Selection& selection) {
  detail::fill_blocks(exec, detail::make_request<Exec>(graph, roots, selection), blocks);
}

/// The same blocks, newly allocated with their exact lengths. Waits for `exec` at each hop.
template <class Exec, class Roots>
Blocks<typename Exec::memory_space> sample_exact_blocks(
    const Exec& exec, const Graph<typename Exec::memory_space>& graph, const Roots& roots,
    const Selection& selection, EdgeOutputs outputs = {}) {
  return detail::exact_blocks(exec, detail::make_request<Exec>(graph, roots, selection), outputs);
}

/// Waits for `exec`, and returns the same arrays cut to their counts.
template <class Exec>
Block<typename Exec::memory_space> trimmed(const Exec& exec,
                                           const Block<typename Exec::memory_space>& block);

}  // namespace hopfuse
