#pragma once

namespace bench {

/// Whole training steps, and GCN's forward pass and epoch under each algorithm and order.
void register_training_benchmarks();

}  // namespace bench
