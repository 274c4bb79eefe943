#pragma once

#include <cmath>

#include "hopfuse/sample/selection.hpp"

namespace hopfuse::detail {

/// Estimates from the degrees alone, as if a node were picked in proportion to its degree.
class GraphModel {
 public:
  GraphModel(const Csr& graph, const DegreeStatistics& degrees, bool replace)
      : nodes_(max<double>(graph.columns, 1)),
        mean_degree_(static_cast<double>(graph.edges) / max<double>(graph.rows, 1)),
        neighbor_degree_(degrees.sum_of_squares / max(static_cast<double>(graph.edges), 1.0)),
        replace_(replace) {}

  double picks(int hop, int fanout) const {
    const double degree = hop == 0 ? mean_degree_ : neighbor_degree_;
    if (fanout == all_neighbors) return degree;
    if (replace_) return fanout;
    // Where degrees are skewed, many rows are shorter than the fanout even if their mean is not.
    const bool skewed = neighbor_degree_ > 2 * mean_degree_;
    return skewed ? fanout * degree / (fanout + degree) : std::fmin(fanout, degree);
  }

  /// How many different nodes that many picks reach.
  double distinct(double picks) const {
    const double popular =
        nodes_ * std::fmax(mean_degree_, 1e-9) / std::fmax(neighbor_degree_, 1e-9);
    return std::fmin(popular * std::log1p(picks / popular), nodes_ * -std::expm1(-picks / nodes_));
  }

 private:
  double nodes_;
  double mean_degree_;
  double neighbor_degree_;
  bool replace_;
};

}  // namespace hopfuse::detail
