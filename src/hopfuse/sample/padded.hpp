#pragma once

#include "hopfuse/sample/dispatch.hpp"

namespace hopfuse::detail {

using PaddedHops = std::array<MatrixRef<NodeId>, max_hops>;

/// Writes the picks of every hop into contiguous arrays shaped as Samples' are.
template <class Exec>
void write_padded(const Sampler<Exec>& sampler, const Rows& roots, const Fanouts& fanouts,
                  const PaddedHops& hops);

}  // namespace hopfuse::detail
