#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "hopfuse/core/error.hpp"
#include "hopfuse/graph/csr.hpp"

namespace hopfuse {
namespace detail {

/// Throws Error for the first offset or neighbour that is wrong.
template <class Exec>
DegreeStatistics check_csr(const Exec& exec, const Csr& csr);

struct Indexes;

/// A View of rank 1 without its type.
struct List {
  const void* data;
  std::size_t size;
  std::size_t stride;
};

template <class View>
List list_of(const View& view) {
  return {view.data(), view.extent(0), view.stride(0)};
}

/// Throws Error for a stride or a size that a graph cannot have.
Csr describe_csr(const List& offsets, bool wide_offsets, const List& neighbors,
                 std::optional<std::int64_t> num_sources);

}  // namespace detail

/// A graph in compressed sparse rows: row v lists the nodes that v reads from.
///
/// It shares the arrays that it was given, which must not change while it is used. Copies are
/// shallow, as a View's are.
template <class MemorySpace>
class Graph {
 public:
  using memory_space = MemorySpace;

  /// A graph without nodes.
  Graph() = default;

  /// Checks the arrays on `exec`, waits for the verdict, and copies nothing.
  ///
  /// `offsets` has one 32- or 64-bit integer per node and one more; `neighbors` has 32-bit ids.
  /// Give `num_sources` if the neighbours are numbered apart from the rows.
  template <class Exec, class Offsets, class Neighbors>
  Graph(const Exec& exec, const Offsets& offsets, const Neighbors& neighbors,
        std::optional<std::int64_t> num_sources = std::nullopt)
      : arrays_(std::make_shared<std::pair<Offsets, Neighbors>>(offsets, neighbors)) {
    using Offset = typename Offsets::non_const_value_type;
    using Id = typename Neighbors::non_const_value_type;
    static_assert(detail::is_backend<Exec>, "hopfuse runs on Serial, OpenMP and Cuda");
    static_assert(detail::rank_of<Offsets> == 1 && detail::rank_of<Neighbors> == 1,
                  "hopfuse: offsets and neighbors must be Views of rank 1");
    static_assert(std::is_integral_v<Offset> && (sizeof(Offset) == 4 || sizeof(Offset) == 8),
                  "hopfuse: offsets must be 32- or 64-bit integers");
    static_assert(std::is_integral_v<Id> && sizeof(Id) == 4, "hopfuse: node ids are 32-bit");
    static_assert(
        std::is_same_v<typename Offsets::memory_space, MemorySpace> &&
            std::is_same_v<typename Neighbors::memory_space, MemorySpace> &&
            detail::can_access<Exec, MemorySpace>,
        "hopfuse: the arrays must be in the graph's memory space, and exec must reach it");
    csr_ = detail::describe_csr(detail::list_of(offsets), sizeof(Offset) == 8,
                                detail::list_of(neighbors), num_sources);
    degrees_ = detail::check_csr(exec, csr_);
  }

  /// Takes the pattern of a KokkosSparse::CrsMatrix: entry (i, j) means that i reads from j.
  template <class Exec, class CrsMatrix, class = decltype(std::declval<CrsMatrix>().graph.row_map)>
  Graph(const Exec& exec, const CrsMatrix& matrix)
      : Graph(exec, matrix.graph.row_map, matrix.graph.entries, matrix.numCols()) {}

  /// Its rows.
  NodeId num_nodes() const { return csr_.rows; }
  /// The rows that a feature matrix must have: num_nodes() unless the graph is rectangular.
  NodeId num_sources() const { return csr_.columns; }
  /// Parallel edges and self loops count.
  EdgeId num_edges() const { return csr_.edges; }
  /// Found when the arrays were checked.
  const DegreeStatistics& degrees() const { return degrees_; }

  // The rest is for hopfuse's own use.
  const detail::Csr& csr() const { return csr_; }
  /// Null unless the graph came from index_edges.
  const detail::Indexes* indexes() const { return indexes_.get(); }
  Graph with(const std::shared_ptr<const detail::Indexes>& indexes) const {
    Graph indexed = *this;
    indexed.indexes_ = indexes;
    return indexed;
  }
  const Origin& origin() const { return origin_; }
  Graph at(const Origin& origin) const {
    Graph part = *this;
    part.origin_ = origin;
    return part;
  }

 private:
  std::shared_ptr<const void> arrays_;
  std::shared_ptr<const detail::Indexes> indexes_;
  detail::Csr csr_;
  DegreeStatistics degrees_;
  Origin origin_;
};

namespace detail {

/// A graph over arrays that something else keeps alive.
template <class Exec>
Graph<typename Exec::memory_space> graph_over(const Exec& exec, const Csr& csr) {
  using Space = typename Exec::memory_space;
  const auto with = [&](const auto* offsets) {
    using Offsets = Kokkos::View<std::remove_pointer_t<decltype(offsets)>*, Space>;
    return Graph<Space>(exec, Offsets(offsets, csr.rows + std::size_t{1}),
                        Kokkos::View<const NodeId*, Space>(csr.neighbors, csr.edges), csr.columns);
  };
  return csr.wide_offsets ? with(static_cast<const EdgeId*>(csr.offsets))
                          : with(static_cast<const std::uint32_t*>(csr.offsets));
}

}  // namespace detail

}  // namespace hopfuse
