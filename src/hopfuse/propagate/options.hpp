#pragma once

#include "hopfuse/aggregate/options.hpp"
#include "hopfuse/graph/matrix.hpp"
#include "hopfuse/graph/order.hpp"

namespace hopfuse {

/// How the rows are spread over the processors.
enum class Algorithm {
  /// `split`, and on a GPU `binned` among nearby chunks too.
  automatic,
  /// A team for each row.
  row,
  /// Rows grouped by degree, with lanes to suit each group, spread evenly over the teams.
  binned,
  /// Long rows cut into chunks, whose results are joined in a fixed order.
  split,
  /// One level of Strassen's method, for sums. It rounds differently, and spreads a NaN further.
  strassen
};

/// What a Propagation is planned for.
struct PropagationOptions {
  Norm norm = Norm::none;
  /// Reduce::sum, or Reduce::max of the products. A mean is Norm::mean.
  Reduce reduce = Reduce::sum;
  Algorithm algorithm = Algorithm::automatic;
  /// The order in which rows are worked on.
  NodeOrder order = NodeOrder::none;
  /// Whether x and y are in that order too, as `permute` leaves them, and not in the graph's.
  bool permuted = false;
  /// Whether to plan the transposed product too, for gradients.
  bool with_transpose = false;
  KernelPath path = KernelPath::fastest;
};

/// What may change from one product to the next.
struct ApplyOptions {
  /// Multiplies by the transpose, which gives the gradient of a sum.
  bool transposed = false;
  /// Adds to y, in place of overwriting it.
  bool accumulate = false;
};

}  // namespace hopfuse
