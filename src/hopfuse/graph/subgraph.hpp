#pragma once

#include "hopfuse/graph/dataset.hpp"

namespace hopfuse {

/// The data set with only the edges whose times lie in [start, end), which keep their order and
/// their ids. Waits for `exec`. Throws Error if it has edges but no times.
template <class Exec>
Dataset<typename Exec::memory_space> edges_between(const Exec& exec,
                                                   const Dataset<typename Exec::memory_space>& data,
                                                   Time start, Time end);

}  // namespace hopfuse
