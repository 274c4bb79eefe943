#include <cfloat>
#include <cmath>

#include "hopfuse/graph/edge_runs.hpp"
#include "hopfuse/graph/matrix.hpp"

namespace hopfuse::detail {
namespace {

template <class Exec>
using Weights = EdgeWeights<typename Exec::memory_space>;

/// For each node, how many before it have no self loop; and then how many have none in all.
template <class Exec>
Array<EdgeId, Exec> count_missing_loops(const Exec& exec, const Csr& csr, NodeId first) {
  const auto has_loop = allocate<bool*>(exec, "self loops", csr.rows);
  parallel_for(
      "hopfuse::clear_loops", exec, csr.rows,
      KOKKOS_LAMBDA(std::int64_t v) { has_loop(v) = false; });
  for_each_edge(
      "hopfuse::find_loops", exec, csr, KOKKOS_LAMBDA(NodeId row, EdgeId e) {
        if (csr.neighbors[e] == first + row) has_loop(row) = true;
      });
  const auto missing = allocate<EdgeId*>(exec, "self loops", csr.rows + EdgeId{1});
  exclusive_sum(
      "hopfuse::count_loops", exec, csr.rows,
      KOKKOS_LAMBDA(std::int64_t v) { return !has_loop(v); }, missing.data());
  return missing;
}

template <class Exec>
Array<double, Exec> inverse_roots_of_row_sums(const Exec& exec, const Csr& csr,
                                              const Weights<Exec>& weights, const EdgeId* missing,
                                              NodeId first) {
  using Policy = Kokkos::TeamPolicy<Exec>;
  const auto sums = allocate<double*>(exec, "row sums", csr.rows);
  const bool weighted = weights.size() > 0;
  if (weighted) {
    Kokkos::parallel_for(
        "hopfuse::sum_rows", Policy(exec, csr.rows, is_host<Exec> ? 1 : 64),
        KOKKOS_LAMBDA(const typename Policy::member_type& team) {
          const std::int64_t row = team.league_rank();
          double total = 0;
          Kokkos::parallel_reduce(
              Kokkos::TeamThreadRange(team, csr.offset(row), csr.offset(row + 1)),
              [&](EdgeId e, double& sum) { sum += weights[e]; }, total);
          if (team.team_rank() == 0) sums(row) = total;
        });
  }
  parallel_for(
      "hopfuse::add_loops", exec, csr.rows, KOKKOS_LAMBDA(std::int64_t v) {
        sums(v) = (weighted ? sums(v) : static_cast<double>(csr.degree(v))) +
                  static_cast<double>(missing[v + 1] - missing[v]);
      });
  const auto bad = find_first(
      "hopfuse::check_row_sums", exec, csr.rows,
      KOKKOS_LAMBDA(std::int64_t v) { return !((sums(v) > 0) & (sums(v) <= DBL_MAX)); });
  if (bad) {
    fail("the row of node ", first + *bad, " sums to ", read_value(exec, sums.data() + *bad),
         " with its self loop, but gcn divides by the root of each row's sum, which must be "
         "positive and finite");
  }
  parallel_for(
      "hopfuse::take_roots", exec, csr.rows,
      KOKKOS_LAMBDA(std::int64_t v) { sums(v) = 1 / ::sqrt(sums(v)); });
  return sums;
}

/// An added loop is the last of its row.
template <class Real, class Exec>
SparseMatrix<Real> gcn_matrix(const Exec& exec, const Csr& csr, const Weights<Exec>& weights,
                              const MatrixPart* part) {
  const NodeId rows = part != nullptr ? part->all_rows : csr.rows;
  const NodeId first = part != nullptr ? part->first_row : 0;
  require(rows == csr.columns, "the matrix is ", rows, " x ", csr.columns,
          ", but gcn needs a square one");
  const auto missing = count_missing_loops(exec, csr, first);
  const auto scales = inverse_roots_of_row_sums(exec, csr, weights, missing.data(), first);
  const double* const column_scales =
      part != nullptr ? part->complete(scales.data()) : scales.data();
  const int* const places = part != nullptr ? part->places : nullptr;
  const EdgeId edges = csr.edges + read_value(exec, missing.data() + csr.rows);
  SparseMatrix<Real> matrix;
  EdgeId* const offsets = matrix.arrays.template make<EdgeId>(exec, "matrix", csr.rows + EdgeId{1});
  NodeId* const neighbors = matrix.arrays.template make<NodeId>(exec, "matrix", edges);
  Real* const values = matrix.arrays.template make<Real>(exec, "matrix", edges);
  const bool weighted = weights.size() > 0;
  for_each_edge(
      "hopfuse::normalize", exec, csr, KOKKOS_LAMBDA(NodeId row, EdgeId e) {
        if (is_host<Exec> && places == nullptr)
          prefetch(column_scales + csr.neighbors[min(e + 32, csr.edges - 1)]);
        const NodeId column = neighbors[e + missing(row)] = csr.neighbors[e];
        values[e + missing(row)] =
            static_cast<Real>(scales(row) * (weighted ? weights[e] : 1) *
                              column_scales[places != nullptr ? places[column] : column]);
      });
  parallel_for(
      "hopfuse::add_loops", exec, csr.rows + EdgeId{1}, KOKKOS_LAMBDA(std::int64_t v) {
        const EdgeId start = offsets[v] = v == 0 ? 0 : csr.offset(v) + missing(v);
        if (v == 0 || missing(v) == missing(v - 1)) return;
        neighbors[start - 1] = static_cast<NodeId>(first + v - 1);
        values[start - 1] = static_cast<Real>(scales(v - 1) * scales(v - 1));
      });
  exec.fence();
  matrix.csr = {offsets, neighbors, true, csr.rows, csr.columns, edges};
  matrix.values = values;
  return matrix;
}

}  // namespace

template <class Real, class Exec>
SparseMatrix<Real> normalized(const Exec& exec, const Csr& graph,
                              const EdgeWeights<typename Exec::memory_space>& weights, Norm norm,
                              const MatrixPart* part) {
  require(weights.size() == 0 || weights.size() == graph.edges, "there are ", weights.size(),
          " weights, but ", graph.edges, " edges");
  if (norm == Norm::gcn) return gcn_matrix<Real>(exec, graph, weights, part);
  SparseMatrix<Real> matrix{{graph, nullptr, norm == Norm::mean}};
  const auto differs = KOKKOS_LAMBDA(EdgeId e) { return weights[e] != 1; };
  if (!find_first("hopfuse::find_weights", exec, weights.size(), differs)) return matrix;
  Real* const values = matrix.arrays.template make<Real>(exec, "matrix", graph.edges);
  parallel_for(
      "hopfuse::copy_weights", exec, graph.edges,
      KOKKOS_LAMBDA(EdgeId e) { values[e] = static_cast<Real>(weights[e]); });
  matrix.values = values;
  return matrix;
}

#define HOPFUSE_INSTANTIATE(Exec)                                                                \
  template SparseMatrix<float> normalized(                                                       \
      const Exec&, const Csr&, const EdgeWeights<Exec::memory_space>&, Norm, const MatrixPart*); \
  template SparseMatrix<double> normalized(                                                      \
      const Exec&, const Csr&, const EdgeWeights<Exec::memory_space>&, Norm, const MatrixPart*);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
