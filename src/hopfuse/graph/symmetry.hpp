#pragma once

#include "hopfuse/core/ranks.hpp"
#include "hopfuse/graph/graph.hpp"

namespace hopfuse {

/// Whether there are as many edges u -> v as v -> u, for all u and v. It compares 64-bit checksums
/// in one pass, so there is a negligible chance that an asymmetric graph passes. With
/// `ranks`, each gives its own rows of a partitioned graph.
template <class Exec>
bool is_symmetric(const Exec& exec, const Graph<typename Exec::memory_space>& graph,
                  const Ranks& ranks = {});

}  // namespace hopfuse
