#pragma once

#include "hopfuse/sample/hop.hpp"
#include "hopfuse/sample/samples.hpp"

namespace hopfuse::detail {

/// Throws Error unless the arrays are contiguous and shaped for the request.
void check_padded(const Request& request, const PaddedHops& hops);

/// Draws consecutive hops, each from the padded picks of the one before.
template <class Exec>
void draw_padded(const Sampler<Exec>& sampler, const TimedRows& rows, std::int64_t expected_rows,
                 const Hops& hops, const std::array<Picks, max_hops>& picks, char* spill);

/// Writes every hop of the sampler's request.
template <class Exec>
void write_padded(Sampler<Exec>& sampler, const PaddedHops& hops);

}  // namespace hopfuse::detail
