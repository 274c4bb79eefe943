#pragma once

#include <functional>

#include "hopfuse/aggregate/options.hpp"
#include "hopfuse/core/ranks.hpp"
#include "hopfuse/graph/dataset.hpp"
#include "hopfuse/nn/matrix.hpp"

namespace hopfuse::nn {

/// How ranks share the training of one model. dist::make_trainer fills it in.
template <class Exec>
struct Parallel {
  Ranks ranks = {};
  /// Set if each rank has only its own rows: the fused call for roots among them, which are
  /// numbered from 0.
  std::function<void(const Exec&, const Dataset<typename Exec::memory_space>& own,
                     const detail::Array<NodeId, Exec>& roots, const Matrix<Exec>& out,
                     const AggregateOptions&)>
      aggregate = nullptr;

  bool is_partitioned() const { return aggregate != nullptr; }
  /// The ranks that have different nodes.
  Ranks owners() const { return is_partitioned() ? ranks : Ranks(); }
};

}  // namespace hopfuse::nn
