#pragma once
// One product, described on the host, so that a test reads alike for every backend.

#include "hopfuse/propagate/options.hpp"
#include "support/problem.hpp"

namespace support {

struct Product {
  /// Its weights are used if it has any.
  reference::Graph graph;
  reference::Matrix x;
  hopfuse::PropagationOptions options = {};
  hopfuse::ApplyOptions apply = {};
  /// For a rectangular matrix.
  std::optional<int> columns = std::nullopt;
  Storage storage = Storage::float32;
  Layout layout = Layout::padded;

  /// What y holds before the call: NaN, or small numbers if it is added to.
  reference::Matrix before() const;
  reference::Matrix expected() const;
  std::string describe() const;
};

/// A `permuted` plan is wrapped in its own permutations, so the rows are always in the graph's
/// order.
template <class Exec>
reference::Matrix run_product(const Product& product);

/// Draws every setting.
Product random_product(Random& random);

}  // namespace support
