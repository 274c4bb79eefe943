#pragma once
// Only reading, or only adding to, the rows of a sample whose ids are known in advance.

#include "workload.hpp"

namespace bench {

using Leaves = Kokkos::View<hopfuse::NodeId**, Kokkos::LayoutRight, Space>;

/// The ways to cut the columns that are worth trying; the floor is the best of them.
std::vector<int> floor_tiles(int width);

/// out(i, :) = the sum of x(leaves(i, j), :). Both matrices come from make_features.
void floor_gather(const Leaves& leaves, const Features<float>& x, const Features<float>& out,
                  int tile);

/// grad_x(leaves(i, j), :) += grad_out(i, :)
void floor_scatter(const Leaves& leaves, const Features<float>& grad_out,
                   const Features<float>& grad_x, int tile);

}  // namespace bench
