#pragma once
// One level of Strassen's method. The seven sums of the matrix's quarters stand along the diagonal
// of one larger matrix, so the usual kernel does all seven products in one launch. Its batches of
// equal cost give each product a share of the teams in proportion to its work, and even that out.

#include "hopfuse/propagate/multiply.hpp"

namespace hopfuse::detail {

/// `places` is null, or each node's place in the order by which the matrix is quartered.
template <class Real, class Exec>
SparseMatrix<Real> strassen_matrix(const Exec& exec, const SparseMatrix<Real>& matrix,
                                   const NodeId* places);

template <class Real>
struct StrassenBuffers {
  MatrixRef<Real> operands;
  MatrixRef<Real> products;
  MatrixRef<Real> partials;

  StrassenBuffers(Arena& arena, const Schedule<Real>& seven, std::int64_t columns)
      : operands(take_rows<Real>(arena, seven.columns, (columns + 1) / 2)),
        products(take_rows<Real>(arena, seven.rows, operands.columns)),
        partials(take_rows<Real>(arena, seven.partial_rows, operands.columns)) {}
};

/// `nodes` is null, or the row of x and y at each place of the order.
template <class Exec, class Scalar>
void strassen_multiply(const Launcher<Exec>& launcher, const Schedule<RealOf<Scalar>>& seven,
                       const NodeId* nodes, const MatrixRef<const Scalar>& x,
                       const MatrixRef<RealOf<Scalar>>& y,
                       const StrassenBuffers<RealOf<Scalar>>& buffers, bool accumulate);

}  // namespace hopfuse::detail
