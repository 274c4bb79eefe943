#pragma once

#include <functional>

#include "workload.hpp"

namespace bench {

struct NamedMatrix {
  std::string name;
  std::function<hopfuse::Graph<Space>()> make;
};

/// SHAPE/shuffled or SHAPE/clustered.
NamedMatrix shaped_like(const std::string& shape, bool shuffled);

/// Graphs that nothing was tuned on: a mesh, in its own order and shuffled, a star, and the files
/// that $HOPFUSE_BENCH_GRAPHS lists between colons.
std::vector<NamedMatrix> other_matrices();

/// 4,096 nodes, with that many in a hundred of all possible edges.
NamedMatrix dense_matrix(int percent);

}  // namespace bench
