#pragma once

#include "hopfuse/io/hdf5/object.hpp"
#include "hopfuse/io/node_table.hpp"

namespace hopfuse::detail::hdf5 {

/// Whether it is a group that holds a sparse matrix in any known layout.
bool is_sparse_matrix(const Object& object);

RawGraph read_sparse_matrix(const Object& group, const Parts& parts, const Progress& progress);

/// A dense array, a sparse matrix, or an AnnData column, with one row for each node.
NodeTablePtr open_table(const Object& object, bool holds_labels);

}  // namespace hopfuse::detail::hdf5
