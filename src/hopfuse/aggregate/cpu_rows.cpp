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
#ifdef __NVCC__
// nvcc passes GCC's pragmas on, but warns that it does not know them.
#pragma nv_diag_suppress 1675
#endif

namespace hopfuse::detail {
namespace {

constexpr int cache_line = 64;
/// The running totals of this many columns stay in L1.
constexpr int block_columns = 2048;
/// A sweep keeps the totals of up to this many vectors in registers.
constexpr int sweep_vectors = 8;

HOPFUSE_INLINE void prefetch_row(const void* row, std::int64_t bytes) {
  const auto begin = reinterpret_cast<std::uintptr_t>(row);
  const std::uintptr_t end = begin + bytes;
  for (std::uintptr_t line = begin / cache_line * cache_line; line < end; line += cache_line) {
    __builtin_prefetch(reinterpret_cast<const void*>(line));  // NOLINT(performance-no-int-to-ptr)
  }
}

/// The leaves of several lists in one array, so that the inner loop can look ahead for free. Lists
/// are cut only into summation runs, so no sum depends on the lists around it.
template <class Real>
struct Window {
  static constexpr int capacity = 2 * tuning::summation_run;
  static constexpr int most_runs = 256;

  struct Run {
    int list;
    int end;
    bool is_first;
    bool is_last;
  };

  NodeId ids[capacity + tuning::most_rows_ahead];
  Real weights[capacity];
  Run runs[most_runs];
  int run_count = 0;
  int next_list = 0;
  int next_leaf = 0;

  /// False if no list is left.
  HOPFUSE_INLINE bool fill(const PickList<Real>* lists, int count) {
    int size = 0;
    for (run_count = 0; next_list < count && run_count < most_runs;) {
      const PickList<Real> list = lists[next_list];
      const int length = max(min(list.size - next_leaf, tuning::summation_run), 0);
      if (size + length > capacity) break;
      size = append(list, next_leaf, length, size);
      const bool is_last = next_leaf + length >= list.size;
      runs[run_count++] = {next_list, size, next_leaf == 0, is_last};
      next_leaf = is_last ? 0 : next_leaf + length;
      next_list += static_cast<int>(is_last);
    }
    std::fill_n(ids + size, tuning::most_rows_ahead, 0);
    return run_count > 0;
  }

 private:
  HOPFUSE_INLINE int append(const PickList<Real>& list, int first, int length, int size) {
    if (list.slots == nullptr) {
      NodeId signs = 0;
      for (int j = 0; j < length; ++j) signs |= ids[size + j] = list.ids[first + j];
      for (int j = 0; j < length; ++j) weights[size + j] = list.weight(first + j);
      if (signs >= 0) return size + length;
    }
    for (int j = first; j < first + length; ++j) {
      const NodeId id = ids[size] = list.id(j);
      weights[size] = list.weight(j);
      size += static_cast<int>(id != no_node);
    }
    return size;
  }
};

/// Some leaves of a window, and the rows that they name.
template <class Scalar, class Real = RealOf<Scalar>>
struct Leaves {
  const NodeId* ids;
  const Real* weights;
  int count;
  int ahead;
  const Scalar* rows;
  std::int64_t pitch;
};

/// Reduces `vectors` vectors of `lanes` columns into the totals. They start at column `first`, but
/// the last starts at `last`, so that it ends with the row and may overlap the one before.
template <class Op, int lanes, int vectors, class Scalar, class Real>
HOPFUSE_INLINE void sweep(const Leaves<Scalar>& leaves, int first, int last, bool starts,
                          Real* __restrict totals) {
  constexpr int body = lanes * (vectors - 1);
  Real sums[body + lanes];
  for (int c = 0; c < body + lanes; ++c)
    sums[c] = starts ? Op::template identity<Real>() : totals[c];
  for (int j = 0; j < leaves.count; ++j) {
    const Scalar* const coming = leaves.rows + leaves.ids[j + leaves.ahead] * leaves.pitch;
    for (int c = 0; c <= body; c += cache_line / sizeof(Scalar))
      __builtin_prefetch(coming + first + c);
    __builtin_prefetch(coming + last + lanes - 1);
    const Scalar* const row = leaves.rows + leaves.ids[j] * leaves.pitch;
    const Real weight = leaves.weights[j];
#pragma GCC unroll 8
    for (int v = 0; v < vectors; ++v) {
      const Scalar* const entries = row + (v + 1 < vectors ? first + v * lanes : last);
      // Unrolled early, this loop would no longer be vectorised.
#pragma GCC unroll 1
      for (int c = 0; c < lanes; ++c) {
        sums[v * lanes + c] = Op::add(sums[v * lanes + c], static_cast<Real>(entries[c]), weight);
      }
    }
  }
  for (int c = 0; c < body + lanes; ++c) totals[c] = sums[c];
}

template <class Op, int lanes, int most, class Scalar, class Real>
HOPFUSE_INLINE void sweep_up_to(int vectors, const Leaves<Scalar>& leaves, int first, int last,
                                bool starts, Real* totals) {
  if constexpr (most > 1) {
    if (vectors < most)
      return sweep_up_to<Op, lanes, most - 1>(vectors, leaves, first, last, starts, totals);
  }
  sweep<Op, lanes, most>(leaves, first, last, starts, totals);
}

/// Sets the totals of rows that are at least `lanes` wide, or else tries half as many.
template <class Op, int lanes, class Scalar, class Real>
HOPFUSE_INLINE void reduce_leaves(const Leaves<Scalar>& leaves, int columns, Real* totals) {
  if constexpr (lanes > 1) {
    if (columns < lanes) return reduce_leaves<Op, lanes / 2>(leaves, columns, totals);
  }
  constexpr int most = lanes * sizeof(Real) == cache_line ? sweep_vectors : lanes > 1 ? 2 : 1;
  const int vectors = ceil_div(columns, lanes);
  // Rows that take several sweeps go a few at a time, so that each is read from end to end.
  const int step = vectors > most ? tuning::least_rows_ahead : tuning::summation_run;
  for (int j = 0; j == 0 || j < leaves.count; j += step) {
    const Leaves<Scalar> some{leaves.ids + j, leaves.weights + j, min(step, leaves.count - j),
                              leaves.ahead,   leaves.rows,        leaves.pitch};
    for (int v = 0; v < vectors; v += most) {
      const int count = min(most, vectors - v);
      sweep_up_to<Op, lanes, most>(count, some, v * lanes,
                                   min((v + count) * lanes, columns) - lanes, j == 0,
                                   totals + v * lanes);
    }
  }
  Real last[lanes];
  std::copy_n(totals + (vectors - 1) * lanes, lanes, last);
  std::copy_n(last, lanes, totals + columns - lanes);
}

template <class Op, class Scalar, class Real>
HOPFUSE_INLINE void reduce_strided(const Leaves<Scalar>& leaves,
                                   const MatrixRef<const Scalar>& from, Real* totals) {
  std::fill_n(totals, from.columns, Op::template identity<Real>());
  const std::int64_t span = from.columns * from.column_stride * sizeof(Scalar);
  for (int j = 0; j < leaves.count; ++j) {
    if (span <= tuning::prefetched_bytes)
      prefetch_row(from.row(leaves.ids[j + tuning::least_rows_ahead]), span);
    for (int c = 0; c < from.columns; ++c) {
      totals[c] = Op::add(totals[c], static_cast<Real>(from(leaves.ids[j], c)), leaves.weights[j]);
    }
  }
}

template <class Real>
HOPFUSE_INLINE void write_row(const Real* totals, int columns, const Finish<Real>& finish,
                              const Destination<Real>& to, std::int64_t first_column) {
  if (to.stride == 1) {
    // With the stride known, this loop is vectorised.
    const Destination<Real> dense{to.row + first_column, 1, to.scale, to.adds};
    for (int c = 0; c < columns; ++c) dense.put(c, finish(totals[c]));
  } else {
    for (int c = 0; c < columns; ++c) to.put(first_column + c, finish(totals[c]));
  }
}

template <class Op, class Scalar, class Real = RealOf<Scalar>>
HOPFUSE_INLINE void gather_block(const RowGather<Scalar>& job, std::int64_t first_column) {
  const MatrixRef<const Scalar> from = job.from.column_block(first_column, block_columns);
  const auto columns = static_cast<int>(from.columns);
  const int row_bytes = columns * sizeof(Scalar);
  const int ahead = std::clamp(tuning::bytes_ahead / row_bytes, tuning::least_rows_ahead,
                               tuning::most_rows_ahead);
  alignas(cache_line) Real totals[block_columns];
  alignas(cache_line) Real earlier[block_columns];
  int present = 0;
  for (Window<Real> window; window.fill(job.lists, job.count);) {
    for (int j = 0;
         from.column_stride == 1 && j < min(ahead, window.runs[window.run_count - 1].end); ++j) {
      prefetch_row(from.row(window.ids[j]), min(row_bytes, tuning::prefetched_bytes));
    }
    for (int r = 0, begin = 0; r < window.run_count; begin = window.runs[r++].end) {
      const auto run = window.runs[r];
      if (const int coming = run.list + tuning::destinations_ahead; coming < job.count) {
        prefetch_row(job.destinations[coming].row + first_column * job.destinations[coming].stride,
                     min<int>(columns * sizeof(Real), tuning::prefetched_bytes));
      }
      const Leaves<Scalar> leaves{window.ids + begin, window.weights + begin,
                                  run.end - begin,    ahead,
                                  from.data,          from.row_stride};
      if (from.column_stride == 1) {
        reduce_leaves<Op, cache_line / sizeof(Real)>(leaves, columns, totals);
      } else {
        reduce_strided<Op>(leaves, from, totals);
      }
      present = leaves.count + (run.is_first ? 0 : present);
      for (int c = 0; !run.is_first && c < columns; ++c) totals[c] = Op::add(earlier[c], totals[c]);
      if (run.is_last) {
        write_row(totals, columns, Finish<Real>(job.lists[run.list], present, job.average),
                  job.destinations[run.list], first_column);
      } else {
        std::copy_n(totals, columns, earlier);
      }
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
  const std::int64_t span = columns * task.to.column_stride * sizeof(Real);
  const std::int64_t bytes = min<std::int64_t>(span, tuning::prefetched_bytes);
  const bool is_compact = task.to.column_stride == 1 || span == bytes;
  const bool contiguous = task.to.column_stride == 1 && task.from.column_stride == 1;
  for (int i = -ahead; i < count; ++i) {
    if (is_compact && i + ahead < count) prefetch_row(task.to.row(additions[i + ahead].to), bytes);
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
