#pragma once

#include "hopfuse/core/exchange.hpp"
#include "hopfuse/dist/pool.hpp"
#include "hopfuse/graph/graph.hpp"

namespace hopfuse {
namespace detail {

/// Which rank has which rows of a graph and of its features.
struct Partition {
  Ranks ranks;
  Starts rows;
  Starts sources;
  Origin origin;

  /// Collective.
  Partition(const Ranks& all, const Csr& own_rows);

  NodeId own_sources() const {
    return static_cast<NodeId>(sources[ranks.rank() + 1] - sources[ranks.rank()]);
  }
};

}  // namespace detail

namespace dist {

/// A graph of which each rank has a run of rows, in the order of the ranks, and the same rows of
/// the features. If it is not square, rank r of P has the features from r * num_sources() / P on.
///
/// Copies are shallow, and share the scratch memory that the calls keep.
template <class MemorySpace>
class PartitionedGraph {
 public:
  /// Collective. `own_rows` names its neighbours by their ids in the whole graph, so its
  /// num_sources() is the whole graph's. It may have no rows, and may come from index_edges.
  PartitionedGraph(const Ranks& ranks, const Graph<MemorySpace>& own_rows)
      : partition_(ranks, own_rows.csr()),
        own_(own_rows.at(partition_.origin)),
        pools_(std::make_shared<Pools>()) {}

  const Ranks& ranks() const { return partition_.ranks; }
  const Graph<MemorySpace>& own_rows() const { return own_; }
  /// The whole graph's id of this rank's row 0.
  NodeId first_node() const { return partition_.origin.node; }
  /// Of the whole graph.
  NodeId num_nodes() const { return static_cast<NodeId>(partition_.rows.back()); }

  // The rest is for hopfuse's own use.
  const detail::Partition& partition() const { return partition_; }
  detail::Pool<MemorySpace>& pool() const { return pools_->messages; }
  detail::Pool<MemorySpace>& table_pool() const { return pools_->tables; }

 private:
  struct Pools {
    detail::Pool<MemorySpace> messages;
    detail::Pool<MemorySpace> tables;
  };

  detail::Partition partition_;
  Graph<MemorySpace> own_;
  std::shared_ptr<Pools> pools_;
};

}  // namespace dist
}  // namespace hopfuse
