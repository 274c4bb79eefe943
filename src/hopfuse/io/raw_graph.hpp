#pragma once

#include "hopfuse/graph/dataset.hpp"
#include "hopfuse/io/host.hpp"
#include "hopfuse/io/read_options.hpp"

namespace hopfuse::detail {

/// The edges, or the entries of a sparse matrix, as a file lists them. Every reader makes one.
struct RawGraph {
  /// What a file that stores one triangle leaves out.
  enum class Mirror { none, symmetric, skew };

  std::string layout;
  std::vector<std::string> notes;

  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// Whether the size is only a guess from the largest id, so that node data may raise it.
  bool size_is_open = false;
  /// For one part of a graph: where it lies, and how many rows of features go with it.
  Origin origin;
  std::optional<std::int64_t> own_sources;

  /// Either the offsets of compressed rows, or each edge's row.
  HostArray<EdgeId> offsets;
  HostArray<NodeId> targets;
  HostArray<NodeId> sources;

  HostArray<double> weights;
  HostArray<std::int64_t> times;
  std::int64_t time_scale = 1;
  bool dated = false;
  HostArray<EdgeId> edge_ids;

  Mirror mirror = Mirror::none;
  bool undirected = false;
  std::vector<std::string> names;
};

/// Mirrors, turns and groups the edges into a checked graph with its edge data and names. It frees
/// the arrays of `raw` as it goes, which a moved View would not allow in Kokkos 3.
Dataset<Kokkos::HostSpace> assemble(RawGraph& raw, const ReadOptions& options);

/// The row of each of the `entries` that the offsets compress. Checks the offsets.
HostArray<NodeId> expand_offsets(const HostArray<EdgeId>& offsets, const HostArray<NodeId>& entries,
                                 std::int64_t columns);

std::int64_t past_largest(const HostArray<NodeId>& ids);

/// Undirecting needs the times, and any reordering the edge ids, whether or not they are wanted.
Parts parts_to_read(const ReadOptions& options);

}  // namespace hopfuse::detail
