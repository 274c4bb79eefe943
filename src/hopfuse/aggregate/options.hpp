#pragma once

#include <optional>

#include "hopfuse/sample/selection.hpp"

namespace hopfuse {

/// How a node's picks are joined, at every hop.
enum class Reduce { mean, sum, max };

/// Whether a node that several roots reach at one hop has its reduction computed once.
enum class Sharing { automatic, never, always };

/// A backward call must have the selection and the reduction of its forward call.
struct AggregateOptions {
  Fanouts fanouts;
  Seed seed;
  Reduce reduce = Reduce::mean;
  /// Whether a row gives `fanout` independent draws, in place of up to that many distinct edges.
  bool replace = false;
  /// Whether edges are drawn in proportion to the weights that index_edges was given.
  bool weighted = false;
  TimeRule time = {};
  /// Makes gradients bit-reproducible on a GPU, by adding them in a fixed order.
  bool deterministic = false;
  /// The most scratch memory, in bytes, that the call may use. By default a quarter of what is
  /// free, or 4 GiB if `deterministic` is set, since the budget can change the order of sums.
  std::optional<std::size_t> workspace_budget = std::nullopt;
  /// Even with `never`, trees too large for a team's scratch memory are shared. Nodes that carry
  /// a time never are.
  Sharing sharing = Sharing::automatic;
  KernelPath path = KernelPath::fastest;

  /// With this the sampler draws the same samples.
  Selection selection() const { return {fanouts, seed, replace, weighted, time, path}; }
};

}  // namespace hopfuse
