#pragma once
// One GPU thread's share of a gather: a few columns, over all or part of a list.

#include "hopfuse/aggregate/reduction.hpp"
#include "hopfuse/aggregate/tuning.hpp"

namespace hopfuse::detail {

/// N columns that lie `lanes` apart, so that neighbouring threads read neighbouring elements.
template <class Scalar, int N>
struct SpreadPack {
  using Real = RealOf<Scalar>;
  static constexpr int size = N;
  static constexpr bool is_aligned = false;
  struct Loaded {
    Scalar values[N];
    KOKKOS_FORCEINLINE_FUNCTION Real operator[](int i) const { return values[i]; }
  };

  int first;
  int step;
  int end;

  KOKKOS_FORCEINLINE_FUNCTION SpreadPack(int begin, int row_end, int lane, int lanes)
      : first(begin + lane), step(lanes), end(row_end) {}

  KOKKOS_FORCEINLINE_FUNCTION int column(int i) const { return first + i * step; }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T* address(const MatrixRef<T>& matrix, NodeId row) const {
    return &matrix(row, first);
  }

  /// Past the row's end the last column is read again, which needs no branch.
  KOKKOS_FORCEINLINE_FUNCTION Loaded load(const MatrixRef<const Scalar>& matrix, NodeId row) const {
    Loaded loaded;
    HOPFUSE_UNROLL
    for (int i = 0; i < N; ++i) loaded.values[i] = matrix(row, min(column(i), end - 1));
    return loaded;
  }
};

/// A pack that takes a row from the cache if it is there.
template <class Pack, class Scalar>
struct CachedPack {
  static constexpr int size = Pack::size;
  using Loaded = typename Pack::Loaded;
  const Pack& pack;
  const CachedRows<Scalar>& cache;

  KOKKOS_FORCEINLINE_FUNCTION Loaded load(MatrixRef<const Scalar> matrix, NodeId row) const {
    const NodeId place = cache.places[row];
    if (place != no_node) {
      matrix = {cache.copies, matrix.rows, matrix.columns, cache.pitch, 1};
      row = place;
    }
    return pack.load(matrix, row);
  }
};

template <class Op, class Real, int N>
struct Partial {
  Real values[N];
  int present = 0;

  KOKKOS_FORCEINLINE_FUNCTION Partial() {
    HOPFUSE_UNROLL
    for (Real& value : values) value = Op::template identity<Real>();
  }

  KOKKOS_FORCEINLINE_FUNCTION void merge(const Partial& other) {
    HOPFUSE_UNROLL
    for (int i = 0; i < N; ++i) values[i] = Op::add(values[i], other.values[i]);
    present += other.present;
  }
};

/// Adds the rows id(b) for b below `batch`, whose loads are all issued before one is used. no_node
/// adds nothing but reads row 0, which must exist. weight(b) is called only if `weighted`.
template <int batch, class Op, class Real, class Pack, class Scalar, class Id, class Weight>
KOKKOS_FORCEINLINE_FUNCTION void add_batch(Partial<Op, Real, Pack::size>& total,
                                           const MatrixRef<const Scalar>& from, const Pack& pack,
                                           const Id& id, bool weighted, const Weight& weight) {
  typename Pack::Loaded loaded[batch];
  unsigned present = 0;
  HOPFUSE_UNROLL
  for (int b = 0; b < batch; ++b) {
    const NodeId row = id(b);
    present |= static_cast<unsigned>(row >= 0) << b;
    // Row 0, which is then in L1, costs less than a conditional load.
    loaded[b] = pack.load(from, max(row, 0));
  }
  const auto add = [&](int b, Real factor) {
    const bool counts = (present >> b & 1U) != 0;
    total.present += static_cast<int>(counts);
    HOPFUSE_UNROLL
    for (int i = 0; i < Pack::size; ++i) {
      total.values[i] = counts ? Op::add(total.values[i], loaded[b][i], factor) : total.values[i];
    }
  };
  // The branch also keeps the compiler from using the first loads before it has issued the last.
  if (!weighted) {
    HOPFUSE_UNROLL
    for (int b = 0; b < batch; ++b) add(b, 1);
  } else {
    HOPFUSE_UNROLL
    for (int b = 0; b < batch; ++b) add(b, weight(b));
  }
}

/// Reduces the `left` leaves before `end`.
template <class Op, class Pack, class Scalar, class Real>
KOKKOS_FORCEINLINE_FUNCTION Partial<Op, Real, Pack::size> reduce_run(
    const PickList<Real>& list, int end, int left, const MatrixRef<const Scalar>& from,
    const Pack& pack) {
  constexpr int batch = Pack::size == 1 ? 2 * tuning::loads_in_flight : tuning::loads_in_flight;
  Partial<Op, Real, Pack::size> total;
  for (; left > 0; left -= batch) {
    const int j = end - left;
    add_batch<batch>(
        total, from, pack, [&](int b) { return b < left ? list.id(j + b) : no_node; },
        list.weights != nullptr, [&](int b) { return b < left ? list.weights[j + b] : 0; });
  }
  return total;
}

/// Only a list that may be long pays the registers for a second total.
template <class Op, bool may_be_long, class Pack, class Scalar, class Real>
KOKKOS_FORCEINLINE_FUNCTION Partial<Op, Real, Pack::size> reduce_list(
    const PickList<Real>& list, int begin, int end, const MatrixRef<const Scalar>& from,
    const Pack& pack) {
  if constexpr (may_be_long) {
    constexpr int run = tuning::summation_run;
    Partial<Op, Real, Pack::size> total;
    for (int left = end - begin; left > 0; left -= run) {
      total.merge(reduce_run<Op>(list, end - max(left - run, 0), min(left, run), from, pack));
    }
    return total;
  } else {
    return reduce_run<Op>(list, end, end - begin, from, pack);
  }
}

/// The portable GPU kernels' step: one column of a list's result.
template <class Scalar, class Real>
KOKKOS_FORCEINLINE_FUNCTION Real reduce_column(const PickList<Real>& list,
                                               const MatrixRef<const Scalar>& from, int column,
                                               bool take_max, bool average,
                                               const CachedRows<Scalar>& cache = {}) {
  using Pack = SpreadPack<Scalar, 1>;
  const auto finish = [&](const auto& total) {
    return Finish<Real>(list, total.present, average)(total.values[0]);
  };
  const auto reduce = [&](const auto& pack) {
    return take_max ? finish(reduce_list<MaxOf, true>(list, 0, list.size, from, pack))
                    : finish(reduce_list<SumOf, true>(list, 0, list.size, from, pack));
  };
  const Pack pack(column, column + 1, 0, 1);
  return cache.places != nullptr ? reduce(CachedPack<Pack, Scalar>{pack, cache}) : reduce(pack);
}

}  // namespace hopfuse::detail
