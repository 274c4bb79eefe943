#pragma once

namespace bench {

/// Padded samples, blocks, and the indexes that they need.
void register_sampler_benchmarks();

/// How the time of one draw grows with the degree, beside methods that scan the row or retry.
void register_hub_benchmarks();

}  // namespace bench
