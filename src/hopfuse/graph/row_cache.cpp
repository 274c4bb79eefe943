#include "hopfuse/graph/row_cache.hpp"

#include "hopfuse/core/entries.hpp"
#include "hopfuse/core/search.hpp"
#include "hopfuse/graph/order.hpp"

namespace hopfuse::detail {
namespace {

/// Rows that are read this often are all worth a place.
constexpr int often = 1 << 16;

}  // namespace

template <class Exec>
MostRead<Exec> most_read(const Exec& exec, const Csr& graph, NodeId first, NodeId rows,
                         NodeId count) {
  const auto reads = allocate<std::uint32_t*>(exec, "read counts", rows);
  Kokkos::deep_copy(exec, reads, 0U);
  parallel_for(
      "hopfuse::count_reads", exec, graph.edges, KOKKOS_LAMBDA(EdgeId e) {
        const NodeId row = graph.neighbors[e] - first;
        if (is_below(row, rows)) Kokkos::atomic_add(reads.data() + row, 1U);
      });
  const auto places = allocate<NodeId*>(exec, "the row cache", rows);
  parallel_for(
      "hopfuse::rank_reads", exec, rows, KOKKOS_LAMBDA(std::int64_t v) {
        places(v) = often - static_cast<int>(min<std::uint32_t>(reads(v), often));
      });
  const auto order = sorted_by(exec, places, often + 1);
  parallel_for(
      "hopfuse::place_rows", exec, rows, KOKKOS_LAMBDA(std::int64_t i) {
        places(order(i)) = i < count ? static_cast<NodeId>(i) : no_node;
      });
  const auto before = allocate<EdgeId*>(exec, "read counts", rows + EdgeId{1});
  const auto in_order = KOKKOS_LAMBDA(std::int64_t i) { return reads(order(i)); };
  const auto all =
      static_cast<double>(exclusive_sum("hopfuse::sum_reads", exec, rows, in_order, before.data()));
  const auto cached = static_cast<double>(read_value(exec, before.data() + count));
  return {order, places, cached / max(all, 1.0)};
}

template <class Exec, class Scalar>
void copy_chosen_rows(const Exec& exec, const NodeId* rows, const MatrixRef<const Scalar>& from,
                      const MatrixRef<Scalar>& to) {
  CopyRows<Scalar>{to, from, rows}.run(exec);
  exec.fence();
}

#define HOPFUSE_INSTANTIATE_TYPE(Exec, Scalar)                                               \
  template void copy_chosen_rows(const Exec&, const NodeId*, const MatrixRef<const Scalar>&, \
                                 const MatrixRef<Scalar>&);
#define HOPFUSE_INSTANTIATE(Exec)                                                     \
  template MostRead<Exec> most_read(const Exec&, const Csr&, NodeId, NodeId, NodeId); \
  HOPFUSE_FOR_EACH_FEATURE_TYPE(HOPFUSE_INSTANTIATE_TYPE, Exec)
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
