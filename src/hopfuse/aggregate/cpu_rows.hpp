#pragma once
// The CPU's inner loops over rows. They are compiled for several instruction sets, and the loader
// picks the best that the processor has.

#include "hopfuse/aggregate/reduction.hpp"

namespace hopfuse::detail {

/// Reduces the rows of `from` that list i names into destination i.
template <class Scalar>
struct RowGather {
  MatrixRef<const Scalar> from;
  bool take_max;
  bool average;
  const PickList<RealOf<Scalar>>* lists;
  const Destination<RealOf<Scalar>>* destinations;
  int count;
};

void gather_rows(const RowGather<float>& job);
void gather_rows(const RowGather<double>& job);
void gather_rows(const RowGather<BFloat16>& job);

template <class Real>
struct RowAddition {
  NodeId to;
  std::int32_t from;
  Real weight;
};

void add_rows(const ScatterTask<float>& task, const RowAddition<float>* additions, int count);
void add_rows(const ScatterTask<double>& task, const RowAddition<double>* additions, int count);

}  // namespace hopfuse::detail
