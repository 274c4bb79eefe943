#pragma once

#include <string>

#include "support/transfer.hpp"
#include "timing.hpp"

namespace bench {

using Space = Exec::memory_space;
template <class T>
using Features = hopfuse::Features<T, Space>;
using Roots = Kokkos::View<hopfuse::NodeId*, Space>;
using Weights = Kokkos::View<double*, Space>;

/// The oracle looks at every edge of a row, so of the rules that index it checks only so many
/// roots.
inline constexpr int checked_roots = 256;

/// A generated graph, with a copy for the oracle.
struct Workload {
  hopfuse::GraphShape shape;
  hopfuse::Graph<Space> graph;
  reference::Graph host_graph;
  Features<float> x;
  hopfuse::Dataset<Space> data;
  /// Made when they are first needed, as the index is.
  Weights weights = {};
  std::optional<std::pair<hopfuse::IndexKind, hopfuse::Graph<Space>>> last_index = std::nullopt;

  /// Only the workload last asked for is kept. A width of 0 means the shape's own.
  static Workload& get(const std::string& shape, int width = 0);
  static void release();

  /// Distinct random roots for each call; a batch of 0 means every node, in order.
  std::vector<Roots> batches(int batch) const;

  /// Also gives host_graph what the oracle needs.
  hopfuse::EdgeData<Space> edge_data(hopfuse::IndexKind kind);
  hopfuse::Graph<Space> indexed(hopfuse::IndexKind kind);
};

/// With a sigma of 3.
Weights log_normal_weights(hopfuse::EdgeId edges);

/// The window [day 335, day 700), with roots at day 700 and edges at or before them.
reference::Selection last_year(const std::vector<int>& fanouts, std::int64_t roots);

/// A padded copy in another type.
template <class To>
Features<To> converted(const Features<float>& x);

void fill(const Features<float>& matrix, float value);

/// The first, middle and last column: enough to check a result with the slow oracle.
template <class T>
reference::Matrix probe_columns(const Features<T>& matrix);

}  // namespace bench
