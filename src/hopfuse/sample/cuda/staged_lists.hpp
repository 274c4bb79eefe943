#pragma once

#include "hopfuse/core/cuda/block_team.hpp"
#include "hopfuse/sample/stored_lists.hpp"

namespace hopfuse::detail {

/// Stored lists that a block first copies to its scratch memory, all at once. Read in place, each
/// would put two more trips to L2 before its rows.
template <class Real>
struct StagedLists : StoredLists<Real> {
  std::int64_t lay_out(int rows_per_team) const {
    const std::int64_t leaf_bytes = sizeof(NodeId) + (this->weights != nullptr ? sizeof(Real) : 0);
    return rows_per_team * (this->stride * leaf_bytes + sizeof(int));
  }

  struct Copy {
    const Real* weights;
    const NodeId* ids;
    const int* sizes;
    int stride;
    std::int64_t first_row;
    int row_count;

    __device__ __forceinline__ PickList<Real> operator[](int row) const {
      return {ids + row * stride, weights != nullptr ? weights + row * stride : nullptr, nullptr,
              sizes[row]};
    }
  };

  __device__ __forceinline__ Copy open(const BlockTeam& team, char* scratch, std::int64_t first_row,
                                       int row_count) const {
    int* next = reinterpret_cast<int*>(scratch);
    const auto copy = [&](const auto* from, int count) {
      const auto* const to = reinterpret_cast<decltype(from)>(next);
      const int words = count * (sizeof(*from) / sizeof(int));
      team.for_each(words,
                    [&](int i) { team.fetch(next + i, reinterpret_cast<const int*>(from) + i); });
      next += words;
      return to;
    };
    const auto stride = static_cast<int>(this->stride);
    const std::int64_t start = this->start(first_row);
    const Real* const weights =
        this->weights != nullptr ? copy(this->weights + start, row_count * stride) : nullptr;
    const NodeId* const ids = copy(this->ids + start, row_count * stride);
    const int* const sizes = copy(this->sizes + (first_row - this->rows.first), row_count);
    team.finish_fetches();
    return {weights, ids, sizes, stride, first_row, row_count};
  }
};

template <class Source>
const Source& in_scratch(const Source& source) {
  return source;
}

template <class Real>
StagedLists<Real> in_scratch(const StoredLists<Real>& source) {
  return {source};
}

}  // namespace hopfuse::detail
