#pragma once
// Datasets read into host arrays, block by block, with no value changed on the way.

#include "hopfuse/io/hdf5/object.hpp"
#include "hopfuse/io/node_table.hpp"

namespace hopfuse::detail::hdf5 {

/// A run of values along one axis of a dataset.
struct Line {
  Object dataset;
  int axis = 0;
  /// The index along the other axes.
  hsize_t across = 0;
  std::int64_t first = 0;
  /// By default, that of the axis.
  std::optional<std::int64_t> end = std::nullopt;

  /// All of a vector, which may be shaped [n], [n, 1] or [1, n].
  static Line of(const Object& vector);
  Line part(std::int64_t from, std::int64_t to) const { return {dataset, axis, across, from, to}; }
  std::int64_t size() const;
};

/// A vector that must have one value for each edge.
Line edge_line(const Object& array, const RawGraph& raw);

/// Throws Error, with the place and the value, for an id outside [0, limit).
HostArray<NodeId> read_ids(const Line& line, std::int64_t limit, const Progress& progress);
HostArray<std::int64_t> read_integers(const Line& line, const Progress& progress);
HostArray<double> read_reals(const Line& line, const Progress& progress);

/// Sets the graph's times and their scale from integers, or from the shortest decimals of reals.
void read_times(const Line& line, RawGraph& raw, const Progress& progress);

/// A dense array of numbers, with one row for each node.
NodeTablePtr open_dense_table(const Object& dataset);

bool is_wider_than_float(const Object& dataset);

}  // namespace hopfuse::detail::hdf5
