#pragma once

#include <string>
#include <vector>

#include "hopfuse/core/progress.hpp"
#include "hopfuse/graph/dataset.hpp"

namespace hopfuse {

/// The figures from which a synthetic graph is drawn.
struct GraphShape {
  std::string name;
  std::int64_t nodes = 0;
  double mean_degree = 1;
  /// Of the degrees' logarithm.
  double sigma = 1;
  NodeId max_degree = 1;
  int feature_width = 0;
  int classes = 0;
  /// Nodes in a community, and the chance that an edge stays inside its own.
  NodeId community_size = 1;
  double inside = 0;
  /// Edges get times, in seconds, spread over this many days.
  int days = 0;
};

/// Shapes of published data sets: arxiv, reddit, products, retail and wikikg2.
const std::vector<GraphShape>& known_shapes();

/// The known shape of that name, with `scale` times the nodes. Throws Error for other names.
GraphShape shape_like(const std::string& name, double scale = 1);

/// The same options give the same graph.
struct GenerateOptions {
  /// Otherwise communities are runs of consecutive ids.
  bool shuffle_ids = true;
  std::uint64_t seed = 0;
  Progress progress;
};

/// Draws a graph with log-normal degrees and sorted rows, in which each edge picks its neighbour in
/// proportion to degree. Labels follow communities; features are a class's centre plus noise; the
/// masks split the labelled nodes 60 : 20 : 20.
template <class Exec>
Dataset<typename Exec::memory_space> generate(const Exec& exec, const GraphShape& shape,
                                              const GenerateOptions& options = {});

}  // namespace hopfuse
