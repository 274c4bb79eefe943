#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hopfuse/core/progress.hpp"

namespace hopfuse {

/// The type in which features are loaded.
enum class Precision {
  /// double for doubles and for integers of 32 bits or more in HDF5, and otherwise float.
  automatic,
  float32,
  float64,
  bfloat16
};

/// Which parts of a file to load beside its graph. Those left out cost no time or memory.
struct Parts {
  bool features = true;
  /// The labels and the masks.
  bool labels = true;
  bool weights = true;
  bool times = true;
  bool edge_ids = true;
  bool names = true;
};

/// Each field is the program's flag of the same name, which is how error messages refer to it.
struct ReadOptions {
  /// Adds the reverse of each edge whose reverse, at the same time, is not there already.
  bool undirected = false;
  /// Turns every edge round.
  bool reverse = false;

  /// For an edge list, what each column holds: "source", "target", "weight", "time" or "-".
  std::vector<std::string> columns;
  /// For an edge list: its first row is a header, though it looks like an edge.
  bool header = false;
  /// For an edge list: the ids are names, though they look like numbers.
  bool names = false;

  /// The graph's path inside an HDF5 file that holds several.
  std::string adjacency;
  /// A path inside the graph's file, FILE:PATH for another HDF5 file, or a table with a row per
  /// node.
  std::string features;
  std::string labels;
  /// Whether HDF5 links and external storage may lead to other files.
  bool follow_links = false;

  Precision precision = Precision::automatic;
  /// Whether features that do not fit a GPU, or `device_memory` bytes of it, may stay in pinned
  /// host memory. The program sets it wherever it samples.
  bool host_features = false;
  std::optional<std::size_t> device_memory;
  Parts parts;
  Progress progress;
};

}  // namespace hopfuse
