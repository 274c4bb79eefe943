#pragma once
// The calls as the compiled library takes them.

#include "hopfuse/aggregate/options.hpp"
#include "hopfuse/graph/row_cache.hpp"
#include "hopfuse/sample/samples.hpp"

namespace hopfuse::detail {

/// What the forward and the backward call have in common.
struct Call : Request {
  const AggregateOptions& options;
  std::optional<PaddedHops> samples;
  CacheRef cache = {};
};

template <class Scalar>
struct ForwardArrays {
  MatrixRef<const Scalar> x;
  MatrixRef<RealOf<Scalar>> out;
  std::optional<MatrixRef<RealOf<Scalar>>> first_hop;
};

template <class Scalar>
struct BackwardArrays {
  MatrixRef<const RealOf<Scalar>> grad_out;
  MatrixRef<RealOf<Scalar>> grad_x;
  std::optional<MatrixRef<const RealOf<Scalar>>> grad_first_hop;
  std::optional<MatrixRef<const Scalar>> x;
};

template <class Exec, class Scalar>
void forward(const Exec& exec, const Call& call, const ForwardArrays<Scalar>& arrays);

template <class Exec, class Scalar>
void backward(const Exec& exec, const Call& call, const BackwardArrays<Scalar>& arrays);

}  // namespace hopfuse::detail
