#pragma once
// The CPU's inner loops over rows. They are compiled for several instruction sets, and the loader
// picks the best that the processor has.

#include "hopfuse/aggregate/reduction.hpp"

namespace hopfuse::detail {

/// Reduces list i into row `first_row` + i of the task's output.
void gather_rows(const GatherTask<float>& task, bool take_max, const PickList<float>* lists,
                 int count, std::int64_t first_row);
void gather_rows(const GatherTask<double>& task, bool take_max, const PickList<double>* lists,
                 int count, std::int64_t first_row);
void gather_rows(const GatherTask<BFloat16>& task, bool take_max, const PickList<float>* lists,
                 int count, std::int64_t first_row);

template <class Real>
struct RowAddition {
  NodeId to;
  std::int32_t from;
  Real weight;
};

void add_rows(const ScatterTask<float>& task, const RowAddition<float>* additions, int count);
void add_rows(const ScatterTask<double>& task, const RowAddition<double>* additions, int count);

}  // namespace hopfuse::detail
