#pragma once

namespace bench {

/// The fused call on features in pinned host memory, beside gathering them there and copying.
void register_host_feature_benchmarks();

}  // namespace bench
