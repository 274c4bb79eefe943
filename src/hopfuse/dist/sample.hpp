#pragma once

#include "hopfuse/dist/partition.hpp"
#include "hopfuse/sample/blocks.hpp"

namespace hopfuse {
namespace detail {

template <class Exec>
using PartitionedOn = dist::PartitionedGraph<typename Exec::memory_space>;

template <class Exec>
void sample_partitioned(const Exec& exec, const PartitionedOn<Exec>& graph, const Request& request,
                        const PaddedHops& hops);

template <class Exec>
BlocksOn<Exec> partitioned_blocks(const Exec& exec, const PartitionedOn<Exec>& graph,
                                  const Request& request, EdgeOutputs outputs);

}  // namespace detail

namespace dist {

/// Collective. Writes the samples of this rank's roots, which are any nodes of the whole graph, or
/// none. They are those of hopfuse::sample, bit for bit. Every rank gives the same selection, but
/// for its roots' times. Waits for `exec`. An error on any rank throws on all.
template <class Exec, class MemorySpace, class Roots>
void sample(const Exec& exec, const PartitionedGraph<MemorySpace>& graph, const Roots& roots,
            const Samples<MemorySpace>& samples, const Selection& selection) {
  graph.ranks().together([&] {
    detail::sample_partitioned(exec, graph,
                               detail::make_request<Exec>(graph.own_rows(), roots, selection),
                               detail::padded_hops<Exec>(samples));
  });
}

/// The same for the blocks of this rank's roots.
template <class Exec, class MemorySpace, class Roots>
Blocks<MemorySpace> sample_exact_blocks(const Exec& exec,
                                        const PartitionedGraph<MemorySpace>& graph,
                                        const Roots& roots, const Selection& selection,
                                        EdgeOutputs outputs = {}) {
  return graph.ranks().together([&] {
    return detail::partitioned_blocks(
        exec, graph, detail::make_request<Exec>(graph.own_rows(), roots, selection), outputs);
  });
}

}  // namespace dist
}  // namespace hopfuse
