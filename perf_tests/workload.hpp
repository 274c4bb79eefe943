#pragma once

#include <string>

#include "support/transfer.hpp"
#include "timing.hpp"

namespace bench {

using Space = Exec::memory_space;
template <class T>
using Features = hopfuse::Features<T, Space>;
using Roots = Kokkos::View<hopfuse::NodeId*, Space>;

/// A generated graph, with a copy for the oracle.
struct Workload {
  hopfuse::GraphShape shape;
  hopfuse::Graph<Space> graph;
  reference::Graph host_graph;
  Features<float> x;

  /// Only the workload last asked for is kept. A width of 0 means the shape's own.
  static const Workload& get(const std::string& shape, int width = 0);
  static void release();

  /// Distinct random roots for each call; a batch of 0 means every node, in order.
  std::vector<Roots> batches(int batch) const;
};

/// A padded copy in another type.
template <class To>
Features<To> converted(const Features<float>& x);

void fill(const Features<float>& matrix, float value);

/// The first, middle and last column: enough to check a result with the slow oracle.
template <class T>
reference::Matrix probe_columns(const Features<T>& matrix);

}  // namespace bench
