#pragma once
// What a plan is expected to cost, in bytes moved or their equivalent.

#include <cmath>

#include "hopfuse/aggregate/plan.hpp"

namespace hopfuse::detail {

double cost_of(const Job& job, const Plan& plan);

/// What the last stage loses if the nodes' matrix is not row-major, and what a copy would cost.
struct LayoutCosts {
  double in_place = 0;
  double copied = INFINITY;

  LayoutCosts(const Job& job, const Plan& plan);
};

/// Stage::tile_bytes for rows of that size.
int tile_bytes_for(const Job& job, const Stage& stage, std::int64_t row_bytes);

}  // namespace hopfuse::detail
