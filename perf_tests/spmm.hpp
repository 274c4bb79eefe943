#pragma once

namespace bench {

/// Full-graph products, their algorithms and node orders, and what planning them costs.
void register_spmm_benchmarks();

}  // namespace bench
