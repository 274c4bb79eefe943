#include "hopfuse/graph/matrix.hpp"

#include "hopfuse/graph/from_edges.hpp"
#include "hopfuse/graph/group_by_key.hpp"

namespace hopfuse::detail {

template <class Real, class Exec>
SparseMatrix<Real> transposed(const Exec& exec, const SparseMatrix<Real>& matrix) {
  const Csr csr = matrix.csr;
  const VectorRef<const NodeId> keys{csr.neighbors, csr.edges};
  const auto rows = edge_targets(exec, csr);
  SparseMatrix<Real> result;
  NodeId* const neighbors = result.arrays.template make<NodeId>(exec, "transpose", csr.edges);
  const bool has_values = matrix.values != nullptr || matrix.averages;
  const auto order = allocate<EdgeId*>(exec, "edge order", has_values ? csr.edges : 0);
  const auto row_of = KOKKOS_LAMBDA(EdgeId e) { return rows(e); };
  const auto offsets = has_values ? group_by_key(exec, keys, csr.columns, Position(), order.data())
                                  : group_by_key(exec, keys, csr.columns, row_of, neighbors);
  result.csr = {result.arrays.keep(offsets), neighbors, true, csr.columns, csr.rows, csr.edges};
  if (!has_values) return result;
  Real* const values = result.arrays.template make<Real>(exec, "transpose", csr.edges);
  const Coefficients<Real> from = matrix;
  parallel_for(
      "hopfuse::transpose", exec, csr.edges, KOKKOS_LAMBDA(EdgeId e) {
        neighbors[e] = rows(order(e));
        values[e] = from.value(neighbors[e], order(e));
      });
  exec.fence();
  result.values = values;
  return result;
}

template <class Real, class Exec>
SparseMatrix<Real> coalesced(const Exec& exec, const Entries<Real, Exec>& entries, NodeId rows,
                             NodeId columns) {
  const auto count = static_cast<EdgeId>(entries.rows.size());
  const auto order = allocate<EdgeId*>(exec, "edge order", count);
  Array<EdgeId, Exec> offsets;
  const auto places = allocate<EdgeId*>(exec, "edge order", count + 1);
  {
    group_by_key(exec, vector_ref<const NodeId>(entries.columns), columns, Position(),
                 places.data());
    const auto keys = allocate<NodeId*>(exec, "sorted keys", count);
    parallel_for(
        "hopfuse::copy_pairs", exec, count,
        KOKKOS_LAMBDA(EdgeId e) { keys(e) = entries.rows(places(e)); });
    offsets = group_by_key(
        exec, vector_ref<const NodeId>(keys), rows, KOKKOS_LAMBDA(EdgeId e) { return places(e); },
        order.data());
  }
  const EdgeId distinct = exclusive_sum(
      "hopfuse::find_distinct", exec, count,
      KOKKOS_LAMBDA(EdgeId e) {
        return e == 0 || entries.columns(order(e)) != entries.columns(order(e - 1)) ||
               entries.rows(order(e)) != entries.rows(order(e - 1));
      },
      places.data());
  SparseMatrix<Real> result;
  NodeId* const neighbors = result.arrays.template make<NodeId>(exec, "matrix", distinct);
  Real* const values = entries.values.size() == 0
                           ? nullptr
                           : result.arrays.template make<Real>(exec, "matrix", distinct);
  parallel_for(
      "hopfuse::add_duplicates", exec, count, KOKKOS_LAMBDA(EdgeId e) {
        if (places(e + 1) == places(e)) return;
        neighbors[places(e)] = entries.columns(order(e));
        if (values == nullptr) return;
        double sum = 0;
        for (EdgeId i = e; i < count && places(i + 1) == places(e + 1); ++i) {
          sum += entries.values(order(i));
        }
        values[places(e)] = static_cast<Real>(sum);
      });
  parallel_for(
      "hopfuse::find_rows", exec, rows + EdgeId{1},
      KOKKOS_LAMBDA(EdgeId row) { offsets(row) = places(offsets(row)); });
  exec.fence();
  result.csr = {result.arrays.keep(offsets), neighbors, true, rows, columns, distinct};
  result.values = values;
  return result;
}

#define HOPFUSE_INSTANTIATE_TYPE(Exec, Real)                                      \
  template SparseMatrix<Real> transposed(const Exec&, const SparseMatrix<Real>&); \
  template SparseMatrix<Real> coalesced(const Exec&, const Entries<Real, Exec>&, NodeId, NodeId);
#define HOPFUSE_INSTANTIATE(Exec) \
  HOPFUSE_INSTANTIATE_TYPE(Exec, float) HOPFUSE_INSTANTIATE_TYPE(Exec, double)
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
