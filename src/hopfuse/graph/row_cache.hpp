#pragma once

#include "hopfuse/core/features.hpp"
#include "hopfuse/core/kept_arrays.hpp"
#include "hopfuse/graph/graph.hpp"

namespace hopfuse {
namespace detail {

/// A RowCache as the compiled library takes it.
struct CacheRef {
  /// The matrix that the rows were copied from. Null if there is no cache.
  const void* source = nullptr;
  std::int64_t source_rows = 0;
  std::int64_t columns = 0;
  const void* copies = nullptr;
  std::int64_t pitch = 0;
  /// For each row of the source, its row of the copies, or no_node.
  const NodeId* places = nullptr;
};

template <class Scalar>
void require_cache_of(const CacheRef& cache, const MatrixRef<const Scalar>& x) {
  require(cache.source == nullptr ||
              (cache.source == x.data && cache.source_rows == x.rows && cache.columns == x.columns),
          "the cache was made from other features than x");
}

template <class Exec>
struct MostRead {
  Array<NodeId, Exec> rows;
  Array<NodeId, Exec> places;
  double share_of_edges;
};

/// Of the `rows` nodes from `first` on, the `count` that are the source of the most edges.
template <class Exec>
MostRead<Exec> most_read(const Exec& exec, const Csr& graph, NodeId first, NodeId rows,
                         NodeId count);

template <class Exec, class Scalar>
void copy_chosen_rows(const Exec& exec, const NodeId* rows, const MatrixRef<const Scalar>& from,
                      const MatrixRef<Scalar>& to);

}  // namespace detail

/// Copies, on a GPU, of the most-read rows of features that stay in pinned host memory. Give it to
/// sample_aggregate in ForwardExtras. Copies are shallow.
template <class MemorySpace>
class RowCache {
 public:
  /// No cache.
  RowCache() = default;

  /// Copies as many rows of `x` as fit in `bytes`, and takes 4 bytes for each node beside them.
  /// `x` must not change afterwards. Waits for `exec`. On a host it holds nothing.
  template <class Exec, class X>
  RowCache(const Exec& exec, const Graph<MemorySpace>& graph, const X& x, std::size_t bytes) {
    using Scalar = typename X::non_const_value_type;
    static_assert(is_feature_type<Scalar>, "hopfuse: features are float, double or BFloat16");
    static_assert(detail::can_access<Exec, typename X::memory_space>,
                  "hopfuse: the execution space cannot reach the features");
    const auto from = detail::matrix_ref<const Scalar>(x);
    detail::require(from.rows <= graph.num_sources(), "x has ", from.rows, " rows, but there are ",
                    graph.num_sources(), " nodes");
    if (detail::is_host<Exec> || from.empty()) return;
    const std::int64_t pitch = row_pitch<Scalar>(from.columns);
    rows_ =
        static_cast<NodeId>(detail::min<std::size_t>(bytes / (pitch * sizeof(Scalar)), from.rows));
    // A rank of a partitioned graph has the features of its own nodes alone.
    const NodeId first = from.rows < graph.num_sources() ? graph.origin().node : 0;
    const auto chosen =
        detail::most_read(exec, graph.csr(), first, static_cast<NodeId>(from.rows), rows_);
    const auto copies = make_features<Scalar>(exec, "the row cache", rows_, from.columns);
    detail::copy_chosen_rows(exec, chosen.rows.data(), from, detail::matrix_ref<Scalar>(copies));
    share_of_edges_ = chosen.share_of_edges;
    arrays_.keep(x);
    ref_ = {from.data,    from.rows,
            from.columns, arrays_.keep(copies),
            pitch,        arrays_.keep(chosen.places)};
  }

  /// How many are cached.
  NodeId rows() const { return rows_; }
  /// The share of the edges into `x` whose source is cached, which is about that of the reads.
  double share_of_edges() const { return share_of_edges_; }

  const detail::CacheRef& ref() const { return ref_; }

 private:
  NodeId rows_ = 0;
  double share_of_edges_ = 0;
  detail::CacheRef ref_;
  detail::KeptArrays arrays_;
};

}  // namespace hopfuse
