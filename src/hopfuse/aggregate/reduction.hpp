#pragma once
// The arithmetic of a reduction, for every path.

#include <cmath>

#include "hopfuse/core/matrix_ref.hpp"
#include "hopfuse/graph/row_cache.hpp"
#include "hopfuse/sample/pick_list.hpp"

namespace hopfuse::detail {

template <class Real>
KOKKOS_FORCEINLINE_FUNCTION bool is_nan(Real value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

struct SumOf {
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Real identity() {
    return 0;
  }
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Real add(Real total, Real value, Real weight = 1) {
    return total + weight * value;
  }
};

/// A NaN wins, so that it shows in the result as it does in a sum.
struct MaxOf {
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Real identity() {
    return -static_cast<Real>(INFINITY);
  }
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Real add(Real most, Real value, Real weight = 1) {
    value *= weight;
    const Real larger = value > most ? value : most;
    return is_nan(value) ? value : larger;
  }
  /// Whether a later value takes the place of the best so far.
  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION static bool beats(Real value, Real best) {
    return !(value <= best) & !is_nan(best);
  }
};

/// What a row's total over `present` leaves becomes in the output.
template <class Real>
struct Finish {
  bool has_leaves;
  Real otherwise;
  Real scale;

  KOKKOS_FORCEINLINE_FUNCTION Finish(const PickList<Real>& list, int present, bool average)
      : has_leaves(present > 0),
        otherwise(list.size == PickList<Real>::bad_root ? static_cast<Real>(NAN) : 0),
        scale(average ? 1 / static_cast<Real>(max(present, 1)) : 1) {}

  KOKKOS_FORCEINLINE_FUNCTION Real operator()(Real total) const {
    return has_leaves ? total * scale : otherwise;
  }
};

/// The row that a list's result goes to.
template <class Real>
struct Destination {
  Real* row;
  std::int64_t stride;
  Real scale = 1;
  bool adds = false;

  KOKKOS_FORCEINLINE_FUNCTION void put(std::int64_t column, Real result) const {
    Real& entry = row[column * stride];
    entry = adds ? entry + scale * result : scale * result;
  }
};

/// Where a GPU finds copies of some rows of a matrix that is in host memory.
template <class Scalar>
struct CachedRows {
  const Scalar* copies = nullptr;
  std::int64_t pitch = 0;
  /// Null if there is no cache.
  const NodeId* places = nullptr;

  CachedRows() = default;
  CachedRows(const CacheRef& cache, std::int64_t first_column)
      : copies(cache.copies != nullptr ? static_cast<const Scalar*>(cache.copies) + first_column
                                       : nullptr),
        pitch(cache.pitch),
        places(cache.places) {}
};

/// Reduces rows of `from` into row i of `to`, for the list of each row i.
template <class Scalar>
struct GatherTask {
  MatrixRef<const Scalar> from;
  MatrixRef<RealOf<Scalar>> to;
  bool average;
  CachedRows<Scalar> cache = {};

  KOKKOS_FORCEINLINE_FUNCTION Destination<RealOf<Scalar>> destination(std::int64_t row) const {
    return {to.row(row), to.column_stride};
  }
};

/// Adds row i of `from` to rows of `to`, for the list of each row i.
template <class Real>
struct ScatterTask {
  MatrixRef<const Real> from;
  MatrixRef<Real> to;
  bool average;
  bool may_miss_leaves;

  KOKKOS_FORCEINLINE_FUNCTION Real scale(const PickList<Real>& list) const {
    if (!average) return 1;
    return 1 / static_cast<Real>(max(may_miss_leaves ? list.count_present() : list.size, 1));
  }
};

/// Which of `owners` adds to a row in an ordered scatter. Runs of ids stay together so that two
/// CPU threads do not write one cache line.
KOKKOS_FORCEINLINE_FUNCTION int owner_of(NodeId id, int owners, int run_bits) {
  const std::uint32_t hash = (static_cast<std::uint32_t>(id) >> run_bits) * 0x9E3779B1U;
  return static_cast<int>(std::uint64_t{hash} * static_cast<std::uint32_t>(owners) >> 32);
}

}  // namespace hopfuse::detail
