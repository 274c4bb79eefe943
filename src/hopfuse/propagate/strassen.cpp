#include "hopfuse/propagate/strassen.hpp"

#include "hopfuse/core/entries.hpp"
#include "hopfuse/core/search.hpp"
#include "hopfuse/graph/from_edges.hpp"

namespace hopfuse::detail {
namespace {

constexpr int product_count = 7;

/// The sign of quarter q (11, 12, 21, 22) of the matrix in each product's left factor.
KOKKOS_INLINE_FUNCTION int sign_in_product(int q, int product) {
  constexpr signed char signs[4][product_count] = {
      {1, 0, 1, 0, 1, -1, 0}, {0, 0, 0, 0, 1, 0, 1}, {0, 1, 0, 0, 0, 1, 0}, {1, 1, 0, 1, 0, 0, -1}};
  return signs[q][product];
}

/// A dense matrix in quarters, each `rows` by `columns`. What an odd size lacks is 0.
template <class T>
struct Quarters {
  MatrixRef<T> whole;
  const NodeId* nodes;
  std::int64_t rows;
  std::int64_t columns;

  KOKKOS_FORCEINLINE_FUNCTION T* find(int q, std::int64_t i, std::int64_t c) const {
    i += q / 2 * rows;
    c += q % 2 * columns;
    if (i >= whole.rows || c >= whole.columns) return nullptr;
    return &whole(nodes != nullptr ? nodes[i] : i, c);
  }
};

template <class Scalar, class Real>
struct FormOperands {
  Quarters<const Scalar> x;
  MatrixRef<Real> operands;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i, std::int64_t c) const {
    const auto at = [&](int q) {
      const Scalar* const entry = x.find(q, i, c);
      return entry != nullptr ? static_cast<Real>(*entry) : 0;
    };
    const Real b11 = at(0);
    const Real b12 = at(1);
    const Real b21 = at(2);
    const Real b22 = at(3);
    const Real right[product_count] = {b11 + b22, b11,       b12 - b22, b21 - b11,
                                       b22,       b11 + b12, b21 + b22};
    for (int p = 0; p < product_count; ++p) operands(p * x.rows + i, c) = right[p];
  }
};

template <class Real>
struct CombineProducts {
  Quarters<Real> y;
  MatrixRef<Real> products;
  bool accumulate;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i, std::int64_t c) const {
    Real m[product_count];
    for (int p = 0; p < product_count; ++p) m[p] = products(p * y.rows + i, c);
    const Real quarters[4] = {m[0] + m[3] - m[4] + m[6], m[2] + m[4], m[1] + m[3],
                              m[0] - m[1] + m[2] + m[5]};
    for (int q = 0; q < 4; ++q) {
      if (Real* const entry = y.find(q, i, c))
        *entry = accumulate ? *entry + quarters[q] : quarters[q];
    }
  }
};

template <class Real>
struct QuarteredEdges {
  Coefficients<Real> matrix;
  const NodeId* targets;
  const NodeId* places;
  NodeId half_rows;
  NodeId half_columns;

  KOKKOS_INLINE_FUNCTION NodeId place(NodeId node) const {
    return places != nullptr ? places[node] : node;
  }
  KOKKOS_INLINE_FUNCTION NodeId row(EdgeId e) const { return place(targets[e]); }
  KOKKOS_INLINE_FUNCTION NodeId column(EdgeId e) const { return place(matrix.csr.neighbors[e]); }
  KOKKOS_INLINE_FUNCTION int quarter(EdgeId e) const {
    return 2 * (row(e) / half_rows) + column(e) / half_columns;
  }
  /// The products that an edge is in.
  KOKKOS_INLINE_FUNCTION int operator()(EdgeId e) const { return quarter(e) % 3 == 0 ? 4 : 2; }
};

template <class Real, class Exec>
Entries<Real, Exec> entries_of_products(const Exec& exec, const QuarteredEdges<Real>& edges) {
  const EdgeId count = edges.matrix.csr.edges;
  const auto before = allocate<EdgeId*>(exec, "entries", count + 1);
  const EdgeId total = exclusive_sum("hopfuse::count_entries", exec, count, edges, before.data());
  require_memory<typename Exec::memory_space>("Strassen's sums",
                                              static_cast<double>(total) * (32 + 2 * sizeof(Real)));
  const Entries<Real, Exec> entries{allocate<NodeId*>(exec, "entries", total),
                                    allocate<NodeId*>(exec, "entries", total),
                                    allocate<Real*>(exec, "entries", total)};
  parallel_for(
      "hopfuse::spread_entries", exec, count, KOKKOS_LAMBDA(EdgeId e) {
        EdgeId next = before(e);
        for (int p = 0; p < product_count; ++p) {
          const int sign = sign_in_product(edges.quarter(e), p);
          if (sign == 0) continue;
          entries.rows(next) = p * edges.half_rows + edges.row(e) % edges.half_rows;
          entries.columns(next) = p * edges.half_columns + edges.column(e) % edges.half_columns;
          entries.values(next++) =
              static_cast<Real>(sign) * edges.matrix.value(edges.targets[e], e);
        }
      });
  exec.fence();
  return entries;
}

}  // namespace

template <class Real, class Exec>
SparseMatrix<Real> strassen_matrix(const Exec& exec, const SparseMatrix<Real>& matrix,
                                   const NodeId* places) {
  const Csr& csr = matrix.csr;
  constexpr NodeId limit = max_nodes / product_count * 2;
  require(max(csr.rows, csr.columns) <= limit, "the matrix is ", csr.rows, " x ", csr.columns,
          "; strassen's limit is ", limit, " a side");
  const auto targets = edge_targets(exec, csr);
  const QuarteredEdges<Real> edges{matrix, targets.data(), places, (csr.rows + 1) / 2,
                                   (csr.columns + 1) / 2};
  return coalesced(exec, entries_of_products(exec, edges), product_count * edges.half_rows,
                   product_count * edges.half_columns);
}

template <class Exec, class Scalar>
void strassen_multiply(const Launcher<Exec>& launcher, const Schedule<RealOf<Scalar>>& seven,
                       const NodeId* nodes, const MatrixRef<const Scalar>& x,
                       const MatrixRef<RealOf<Scalar>>& y,
                       const StrassenBuffers<RealOf<Scalar>>& buffers, bool accumulate) {
  using Real = RealOf<Scalar>;
  const std::int64_t half = buffers.operands.columns;
  const Quarters<const Scalar> from{x, nodes, seven.columns / product_count, half};
  const Quarters<Real> to{y, nodes, seven.rows / product_count, half};
  for_each_entry("hopfuse::form_operands", launcher.exec, from.rows, half,
                 FormOperands<Scalar, Real>{from, buffers.operands});
  multiply(launcher, seven, buffers.operands.as_const(), buffers.products, buffers.partials, false,
           false);
  for_each_entry("hopfuse::combine_products", launcher.exec, to.rows, half,
                 CombineProducts<Real>{to, buffers.products, accumulate});
}

#define HOPFUSE_INSTANTIATE_TYPE(Exec, Scalar)                                            \
  template void strassen_multiply(const Launcher<Exec>&, const Schedule<RealOf<Scalar>>&, \
                                  const NodeId*, const MatrixRef<const Scalar>&,          \
                                  const MatrixRef<RealOf<Scalar>>&,                       \
                                  const StrassenBuffers<RealOf<Scalar>>&, bool);
#define HOPFUSE_INSTANTIATE(Exec)                                                         \
  template SparseMatrix<float> strassen_matrix(const Exec&, const SparseMatrix<float>&,   \
                                               const NodeId*);                            \
  template SparseMatrix<double> strassen_matrix(const Exec&, const SparseMatrix<double>&, \
                                                const NodeId*);                           \
  HOPFUSE_FOR_EACH_FEATURE_TYPE(HOPFUSE_INSTANTIATE_TYPE, Exec)
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
