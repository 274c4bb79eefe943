#pragma once

#include <string>
#include <vector>

#include "hopfuse/io/times.hpp"

namespace hopfuse {

/// The nodes that a user's words stand for: names if the graph has `node_names`, and otherwise
/// numbers. Throws Error for one that is no node.
std::vector<NodeId> find_nodes(const std::vector<std::string>& words, NodeId num_nodes,
                               const std::vector<std::string>& node_names);

/// What a roots file holds, in its order.
struct Roots {
  std::vector<NodeId> nodes;
  /// Empty, or one for each node.
  std::vector<WrittenTime> times;
};

/// find_nodes for a file, plain or gzip, with one on each line and optionally its time.
Roots read_roots(const std::string& path, NodeId num_nodes,
                 const std::vector<std::string>& node_names);

}  // namespace hopfuse
