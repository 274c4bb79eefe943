#pragma once

#include <functional>
#include <map>

#include "workload.hpp"

namespace bench {

struct NamedMatrix {
  std::string name;
  std::function<hopfuse::Graph<Space>()> make;
};

struct Loaded {
  std::string name;
  hopfuse::Graph<Space> graph;
  reference::Graph host;
  /// By width, since several benchmarks report it.
  std::map<int, double> cusparse_seconds;
};

/// Only the graph last asked for is kept.
Loaded& load(const NamedMatrix& matrix);
void release_loaded();

reference::Graph first_rows(const reference::Graph& graph, int count);

/// SHAPE/shuffled or SHAPE/clustered.
NamedMatrix shaped_like(const std::string& shape, bool shuffled);

/// Graphs that nothing was tuned on: a mesh, in its own order and shuffled, a star, a uniform
/// graph, one of mostly empty rows, and the files that $HOPFUSE_BENCH_GRAPHS lists between colons.
std::vector<NamedMatrix> other_matrices();

/// 4,096 nodes, with that many in a hundred of all possible edges.
NamedMatrix dense_matrix(int percent);

}  // namespace bench
