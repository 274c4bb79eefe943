#pragma once

#include "workload.hpp"

namespace bench {

/// The median time of y = A x with the best of cuSPARSE's three CSR algorithms, each preprocessed,
/// on 32-bit offsets and row-major operands. Every value of A is 1.
double time_cusparse(const hopfuse::Graph<Space>& graph, const Features<float>& x,
                     const Features<float>& y);

}  // namespace bench
