#pragma once

#include <string>
#include <vector>

#include "hopfuse/core/types.hpp"

namespace hopfuse {

/// The nodes that a user's words stand for: names if the graph has `node_names`, and otherwise
/// numbers. Throws Error for one that is no node.
std::vector<NodeId> find_nodes(const std::vector<std::string>& words, NodeId num_nodes,
                               const std::vector<std::string>& node_names);

/// The same for a file with one on each line, plain or gzip.
std::vector<NodeId> read_roots(const std::string& path, NodeId num_nodes,
                               const std::vector<std::string>& node_names);

}  // namespace hopfuse
