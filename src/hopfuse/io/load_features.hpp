#pragma once

#include "hopfuse/io/node_table.hpp"

namespace hopfuse::detail {

/// Sets the data's features, in the instance's memory or, if the options allow it and they do not
/// fit, in pinned host memory with a cache. The graph must be there already.
template <class Exec>
void load_features(const Exec& exec, const NodeTable& table, const ReadOptions& options,
                   Dataset<typename Exec::memory_space>& data);

}  // namespace hopfuse::detail
