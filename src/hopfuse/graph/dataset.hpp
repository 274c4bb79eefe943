#pragma once

#include <string>
#include <variant>
#include <vector>

#include "hopfuse/core/features.hpp"
#include "hopfuse/graph/graph.hpp"
#include "hopfuse/graph/row_cache.hpp"

namespace hopfuse {

/// A graph with what a file keeps beside it. A part that is absent is empty.
template <class MemorySpace>
struct Dataset {
  template <class T>
  using Array = Kokkos::View<T*, Kokkos::LayoutRight, MemorySpace>;

  Graph<MemorySpace> graph;

  // One entry for each stored edge.
  Array<double> weights;
  Array<std::int64_t> times;
  /// Each edge's position in the input. Empty if the edges are stored in that order.
  Array<EdgeId> edge_ids;
  /// How many ticks of `times` make one unit of the input's times.
  std::int64_t time_scale = 1;
  /// Whether the input's times were dates, so that a unit is a second since 1970.
  bool dated = false;

  // One entry, or row, for each node.
  std::variant<std::monostate, Features<float, MemorySpace>, Features<double, MemorySpace>,
               Features<BFloat16, MemorySpace>>
      x;
  /// Holds `x` if that lies in pinned host memory, which a GPU reads in place; else null.
  std::shared_ptr<const void> pinned_x;
  /// Empty unless `x` is pinned.
  RowCache<MemorySpace> x_cache;
  /// Class numbers, with -1 for an unlabelled node.
  Array<std::int64_t> labels;
  /// Takes the place of `labels` when these are fractional or several for each node.
  Features<double, MemorySpace> label_values;
  Array<std::uint8_t> train_mask;
  Array<std::uint8_t> val_mask;
  Array<std::uint8_t> test_mask;
  std::vector<std::string> node_names;

  /// Calls visit(x) with the features in their own type, if there are any.
  template <class Visit>
  void with_features(const Visit& visit) const {
    if (const auto* features = std::get_if<1>(&x)) visit(*features);
    if (const auto* features = std::get_if<2>(&x)) visit(*features);
    if (const auto* features = std::get_if<3>(&x)) visit(*features);
  }
};

}  // namespace hopfuse
