#include "hopfuse/aggregate/cpu_rows.hpp"

#include <algorithm>

#include "hopfuse/aggregate/tuning.hpp"

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12 && \
    !defined(__AVX512F__) && !defined(__SANITIZE_THREAD__)
#define HOPFUSE_CLONED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#elif defined(__x86_64__) && defined(__GLIBC__) && !defined(__AVX512F__)
#define HOPFUSE_CLONED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define HOPFUSE_CLONED
#endif
#define HOPFUSE_INLINE inline __attribute__((always_inline))

namespace hopfuse::detail {
namespace {

constexpr int cache_line = 64;
/// The running totals of this many columns stay in L1.
constexpr int block_columns = 2048;
/// Rows added in one sweep over the totals.
constexpr int batch = 8;

HOPFUSE_INLINE void prefetch_row(const void* row, std::int64_t bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(row);
  const std::uintptr_t end = begin + bytes;
  for (std::uintptr_t line = begin / cache_line * cache_line; line < end; line += cache_line) {
    __builtin_prefetch(reinterpret_cast<const void*>(line));  // NOLINT(performance-no-int-to-ptr)
  }
}

/// Runs ahead of the gather through all of a team's lists.
template <class Scalar, class Real>
class Prefetcher {
 public:
  HOPFUSE_INLINE Prefetcher(const MatrixRef<const Scalar>& from, const PickList<Real>* lists,
                            int count)
      : from_(from),
        list_(lists),
        end_(from.column_stride == 1 ? lists + count : lists),
        bytes_(min<std::int64_t>(from.columns * sizeof(Scalar), tuning::prefetched_bytes)) {
    for (int i = 0; i < tuning::rows_ahead; ++i) step();
  }

  HOPFUSE_INLINE void step() {
    while (list_ != end_ && next_ >= list_->size) {
      ++list_;
      next_ = 0;
    }
    if (list_ == end_) return;
    const NodeId id = list_->id(next_++);
    if (id != no_node) prefetch_row(from_.row(id), bytes_);
  }

 private:
  MatrixRef<const Scalar> from_;
  const PickList<Real>* list_;
  const PickList<Real>* end_;
  std::int64_t bytes_;
  int next_ = 0;
};

template <class Op, int count, class Scalar, class Real>
HOPFUSE_INLINE void add_batch(Real* __restrict totals, const Scalar* const* rows,
                              const Real* weights, int columns) {
  const Scalar* row[count];
  Real weight[count];
  for (int b = 0; b < count; ++b) {
    row[b] = rows[b];
    weight[b] = weights[b];
  }
  for (int c = 0; c < columns; ++c) {
    Real total = totals[c];
    for (int b = 0; b < count; ++b) total = Op::add(total, static_cast<Real>(row[b][c]), weight[b]);
    totals[c] = total;
  }
}

/// Adds leaves [begin, end) to the totals, and returns how many were present.
template <class Op, class Scalar, class Real>
HOPFUSE_INLINE int add_leaves(Real* __restrict totals, const PickList<Real>& list, int begin,
                              int end, const MatrixRef<const Scalar>& from,
                              Prefetcher<Scalar, Real>& ahead) {
  const auto columns = static_cast<int>(from.columns);
  const Scalar* rows[batch];
  Real weights[batch];
  int present = 0;
  for (int j = begin; j < end; ++j) {
    ahead.step();
    const NodeId id = list.id(j);
    if (id == no_node) continue;
    rows[present % batch] = from.row(id);
    weights[present % batch] = list.weight(j);
    ++present;
    if (from.column_stride != 1) {
      for (int c = 0; c < columns; ++c) {
        totals[c] = Op::add(totals[c], static_cast<Real>(from(id, c)), list.weight(j));
      }
    } else if (present % batch == 0) {
      add_batch<Op, batch>(totals, rows, weights, columns);
    }
  }
  const int left = from.column_stride == 1 ? present % batch : 0;
  if ((left & 4) != 0) add_batch<Op, 4>(totals, rows, weights, columns);
  if ((left & 2) != 0) add_batch<Op, 2>(totals, rows + (left & 4), weights + (left & 4), columns);
  if ((left & 1) != 0) add_batch<Op, 1>(totals, rows + (left & 6), weights + (left & 6), columns);
  return present;
}

template <class Op, class Scalar, class Real = RealOf<Scalar>>
HOPFUSE_INLINE void gather_block(const RowGather<Scalar>& job, std::int64_t first_column) {
  const MatrixRef<const Scalar> from = job.from.column_block(first_column, block_columns);
  const auto columns = static_cast<int>(from.columns);
  alignas(cache_line) Real totals[block_columns];
  alignas(cache_line) Real earlier[block_columns];
  Prefetcher<Scalar, Real> ahead(from, job.lists, job.count);
  for (int i = 0; i < job.count; ++i) {
    const PickList<Real> list = job.lists[i];
    int present = 0;
    for (int begin = 0;;) {
      const int end = begin + min(list.size - begin, tuning::summation_run);
      std::fill_n(totals, columns, Op::template identity<Real>());
      present += add_leaves<Op>(totals, list, begin, end, from, ahead);
      if (begin > 0) {
        for (int c = 0; c < columns; ++c) totals[c] = Op::add(earlier[c], totals[c]);
      }
      if (end == list.size) break;
      std::copy_n(totals, columns, earlier);
      begin = end;
    }
    const Finish<Real> finish(list, present, job.average);
    const Destination<Real> to = job.destinations[i];
    if (to.stride == 1) {
      // With the stride known, this loop is vectorised.
      const Destination<Real> dense{to.row + first_column, 1, to.scale, to.adds};
      for (int c = 0; c < columns; ++c) dense.put(c, finish(totals[c]));
    } else {
      for (int c = 0; c < columns; ++c) to.put(first_column + c, finish(totals[c]));
    }
  }
}

template <class Scalar>
HOPFUSE_INLINE void gather(const RowGather<Scalar>& job) {
  for (std::int64_t first = 0; first < job.from.columns; first += block_columns) {
    job.take_max ? gather_block<MaxOf>(job, first) : gather_block<SumOf>(job, first);
  }
}

template <class Real>
HOPFUSE_INLINE void add(const ScatterTask<Real>& task, const RowAddition<Real>* additions,
                        int count) {
  constexpr int ahead = 8;
  const std::int64_t columns = task.to.columns;
  const std::int64_t bytes = min<std::int64_t>(columns * sizeof(Real), tuning::prefetched_bytes);
  const bool contiguous = task.to.column_stride == 1 && task.from.column_stride == 1;
  for (int i = -ahead; i < count; ++i) {
    if (contiguous && i + ahead < count) prefetch_row(task.to.row(additions[i + ahead].to), bytes);
    if (i < 0) continue;
    const RowAddition<Real> addition = additions[i];
    Real* __restrict to = task.to.row(addition.to);
    const Real* __restrict from = task.from.row(addition.from);
    if (contiguous) {
      for (std::int64_t c = 0; c < columns; ++c) to[c] += addition.weight * from[c];
    } else {
      for (std::int64_t c = 0; c < columns; ++c) {
        to[c * task.to.column_stride] += addition.weight * from[c * task.from.column_stride];
      }
    }
  }
}

}  // namespace

HOPFUSE_CLONED void gather_rows(const RowGather<float>& job) { gather(job); }
HOPFUSE_CLONED void gather_rows(const RowGather<double>& job) { gather(job); }
HOPFUSE_CLONED void gather_rows(const RowGather<BFloat16>& job) { gather(job); }

HOPFUSE_CLONED void add_rows(const ScatterTask<float>& task, const RowAddition<float>* additions,
                             int count) {
  add(task, additions, count);
}

HOPFUSE_CLONED void add_rows(const ScatterTask<double>& task, const RowAddition<double>* additions,
                             int count) {
  add(task, additions, count);
}

}  // namespace hopfuse::detail
