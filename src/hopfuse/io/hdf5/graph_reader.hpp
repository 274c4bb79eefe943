#pragma once

#include "hopfuse/io/hdf5/object.hpp"
#include "hopfuse/io/node_table.hpp"

namespace hopfuse::detail::hdf5 {

inline constexpr std::int64_t format_version = 1;
inline constexpr std::array<const char*, 3> mask_names{"train_mask", "val_mask", "test_mask"};

/// Finds the graph in a file, and opens those tables beside it that the options do not replace.
RawGraph read_graph(const Object& root, const ReadOptions& options, NodeTables& tables);

}  // namespace hopfuse::detail::hdf5
