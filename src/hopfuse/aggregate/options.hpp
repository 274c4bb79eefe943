#pragma once

#include <optional>

#include "hopfuse/sample/selection.hpp"

namespace hopfuse {

enum class Reduce { mean, sum, max };

/// Whether a node that several roots reach at one hop has its reduction computed once.
enum class Sharing { automatic, never, always };

enum class KernelPath {
  /// The warp-level kernels on CUDA, and the portable ones elsewhere.
  fastest,
  portable
};

/// A backward call must have the fanouts, seed, reduction and replacement of its forward call.
struct AggregateOptions {
  Fanouts fanouts;
  Seed seed;
  Reduce reduce = Reduce::mean;
  /// Whether a row gives `fanout` independent draws, in place of up to that many distinct edges.
  bool replace = false;
  /// Makes gradients bit-reproducible on a GPU, by adding them in a fixed order.
  bool deterministic = false;
  /// The most scratch memory, in bytes, that the call may use. By default a quarter of what is
  /// free, or 4 GiB if `deterministic` is set, since the budget can change the order of sums.
  std::optional<std::size_t> workspace_budget = std::nullopt;
  /// Even with `never`, trees too large for a team's scratch memory are shared.
  Sharing sharing = Sharing::automatic;
  KernelPath path = KernelPath::fastest;
};

}  // namespace hopfuse
