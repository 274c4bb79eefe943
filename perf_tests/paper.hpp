#pragma once
// The two-hop mean by FuseSampleAgg's method, written from its description: a team takes a root,
// one of its threads scans every row that it meets with a reservoir, and all of them then
// aggregate.

#include "workload.hpp"

namespace bench {

/// Saves its samples, which its backward pass reads.
void paper_forward(const Workload& workload, const Roots& roots, const hopfuse::Fanouts& fanouts,
                   std::uint64_t seed, const hopfuse::Samples<Space>& samples,
                   const Features<float>& out);

void paper_backward(const hopfuse::Samples<Space>& samples, const Features<float>& grad_out,
                    const Features<float>& grad_x);

}  // namespace bench
