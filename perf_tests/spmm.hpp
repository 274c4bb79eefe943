#pragma once

namespace bench {

/// Full-graph products, their algorithms and node orders, and what planning them costs.
void register_spmm_benchmarks();

/// Frees the last graph, which must happen before Kokkos ends.
void release_spmm_graph();

}  // namespace bench
