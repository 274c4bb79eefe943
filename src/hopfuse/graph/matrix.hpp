#pragma once
// A graph as a sparse matrix: normalising it, transposing it, and building one from its entries.

#include <functional>

#include "hopfuse/core/kept_arrays.hpp"
#include "hopfuse/core/memory.hpp"
#include "hopfuse/graph/csr.hpp"
#include "hopfuse/graph/edge_weights.hpp"

namespace hopfuse {

/// How a graph's matrix is scaled before it multiplies.
enum class Norm {
  /// The matrix with its weights.
  none,
  /// Each row divided by its number of edges.
  mean,
  /// D^-1/2 A D^-1/2, where A has a self loop of weight 1 at each node that had none, and D holds
  /// its row sums.
  gcn
};

namespace detail {

template <class Real>
struct Coefficients {
  Csr csr;
  /// Null if all are 1.
  const Real* values = nullptr;
  /// Whether each row is still to be divided by its length, which saves reading values.
  bool averages = false;
  /// If `csr` has only some columns, the whole rows, whose lengths count.
  Csr whole_rows = {};

  KOKKOS_FORCEINLINE_FUNCTION const Csr& counted() const {
    return whole_rows.rows > 0 ? whole_rows : csr;
  }

  KOKKOS_FORCEINLINE_FUNCTION Real value(NodeId row, EdgeId e) const {
    const Real stored = values != nullptr ? values[e] : 1;
    return averages ? stored / static_cast<Real>(counted().degree(row)) : stored;
  }
};

template <class Real>
struct SparseMatrix : Coefficients<Real> {
  KeptArrays arrays = {};
};

/// What a run of rows needs to know of a larger matrix.
struct MatrixPart {
  NodeId all_rows;
  NodeId first_row;
  /// For each column, its place in what `complete` returns.
  const int* places;
  /// From a value for each of the rows to one for each column that they use.
  std::function<const double*(const double*)> complete;
};

/// Shares the graph's arrays where it can. Throws Error if `gcn` meets a row sum that is not
/// positive and finite.
template <class Real, class Exec>
SparseMatrix<Real> normalized(const Exec& exec, const Csr& graph,
                              const EdgeWeights<typename Exec::memory_space>& weights, Norm norm,
                              const MatrixPart* part = nullptr);

template <class Real, class Exec>
SparseMatrix<Real> transposed(const Exec& exec, const SparseMatrix<Real>& matrix);

/// Entries in any order. `values` may be empty.
template <class Real, class Exec>
struct Entries {
  Array<NodeId, Exec> rows;
  Array<NodeId, Exec> columns;
  Array<Real, Exec> values;
};

/// Sorted rows, in which entries at one place have been added in their order.
template <class Real, class Exec>
SparseMatrix<Real> coalesced(const Exec& exec, const Entries<Real, Exec>& entries, NodeId rows,
                             NodeId columns);

}  // namespace detail
}  // namespace hopfuse
