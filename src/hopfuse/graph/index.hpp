#pragma once

#include <array>

#include "hopfuse/core/kept_arrays.hpp"
#include "hopfuse/graph/edge_weights.hpp"
#include "hopfuse/graph/graph.hpp"
#include "hopfuse/graph/weight_tree.hpp"

namespace hopfuse {

/// One entry for each of a graph's neighbours, in their order. A part that is absent is empty.
template <class MemorySpace>
struct EdgeData {
  EdgeWeights<MemorySpace> weights = {};
  /// The indexed graph shares `times` and `ids`, which must not change while it is used.
  Kokkos::View<const Time*, MemorySpace> times = {};
  /// What the sampler calls each edge, in place of its position among the neighbours.
  Kokkos::View<const EdgeId*, MemorySpace> ids = {};
};

/// Which rules an index serves. With both, it serves the two together.
struct IndexKind {
  bool by_time = false;
  bool by_weight = false;
};

namespace detail {

/// The edges as one kind of selection sees them: by time, each row is sorted; by weight, those of
/// weight 0 are left out.
struct EdgeOrder {
  Csr csr;
  DegreeStatistics degrees;
  /// What rows and edge ids count from.
  Origin origin = {};
  /// Null if an edge's id is its position.
  const EdgeId* ids = nullptr;
  const Time* times = nullptr;
  WeightTree weights = {};
};

struct Indexes {
  /// By time, then by weight.
  std::array<std::array<std::optional<EdgeOrder>, 2>, 2> orders;
  KeptArrays arrays;
};

template <class Exec>
std::shared_ptr<const Indexes> build_indexes(const Exec& exec, const EdgeOrder& graph,
                                             const EdgeData<typename Exec::memory_space>& data,
                                             std::optional<IndexKind> only);

}  // namespace detail

/// The same graph, ready for selection by weight and by time, and for the sampler to report its
/// edges' ids and times. With `only`, such as a Selection's index_kind(), no other index is built.
///
/// Waits for `exec`. Throws Error for a weight that is negative, infinite or NaN.
template <class Exec>
Graph<typename Exec::memory_space> index_edges(const Exec& exec,
                                               const Graph<typename Exec::memory_space>& graph,
                                               const EdgeData<typename Exec::memory_space>& data,
                                               std::optional<IndexKind> only = std::nullopt) {
  static_assert(detail::is_backend<Exec>, "hopfuse runs on Serial, OpenMP and Cuda");
  return graph.with(
      detail::build_indexes(exec, {graph.csr(), graph.degrees(), graph.origin()}, data, only));
}

}  // namespace hopfuse
