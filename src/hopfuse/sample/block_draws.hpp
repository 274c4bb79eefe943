#pragma once
// Blocks of exact size, from picks that may be drawn elsewhere.

#include "hopfuse/sample/blocks.hpp"
#include "hopfuse/sample/hop.hpp"

namespace hopfuse::detail {

class BlockDraws {
 public:
  BlockDraws() = default;
  BlockDraws(const BlockDraws&) = delete;
  BlockDraws& operator=(const BlockDraws&) = delete;
  virtual ~BlockDraws() = default;

  /// The number of the hop's picks.
  virtual std::int64_t count(const Hop& hop) = 0;
  /// Writes those that were counted last, their starts and their total.
  virtual void write(const CountedHop& counted, const Picks& picks) = 0;
};

/// Without `draws`, the sampler's own graph gives the picks.
template <class Exec>
BlocksOn<Exec> blocks_from(Sampler<Exec>& sampler, BlockDraws* draws, EdgeOutputs outputs);

}  // namespace hopfuse::detail
