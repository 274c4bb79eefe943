#pragma once

#include "hopfuse/aggregate/sample_aggregate.hpp"
#include "hopfuse/core/workspace.hpp"
#include "hopfuse/dist/partition.hpp"

namespace hopfuse {
namespace detail {

/// Takes the way of several ranks even if there is one.
template <class Exec, class Scalar>
void aggregate_partitioned(const Exec& exec,
                           const dist::PartitionedGraph<typename Exec::memory_space>& graph,
                           const Call& call, const MatrixRef<const Scalar>& x,
                           const MatrixRef<RealOf<Scalar>>& out);

}  // namespace detail

namespace dist {

/// Collective. hopfuse::sample_aggregate for this rank's roots, which are any nodes of the whole
/// graph, or none. `x` has the rank's own rows. The samples are the same for any number of ranks,
/// and the values agree to rounding. Every rank gives the same options, but for its roots' times
/// and its budget. Waits for `exec`. An error on any rank throws on all.
template <class Exec, class MemorySpace, class X, class Roots, class Out>
void sample_aggregate(const Exec& exec, const PartitionedGraph<MemorySpace>& graph, const X& x,
                      const Roots& roots, const Out& out, const AggregateOptions& options,
                      const RowCache<MemorySpace>* cache = nullptr) {
  using Scalar = typename X::non_const_value_type;
  if (graph.ranks().size() == 1) {
    hopfuse::sample_aggregate(exec, graph.own_rows(), x, roots, out, options,
                              {std::nullopt, std::nullopt, cache});
    return check(exec);
  }
  graph.ranks().together([&] {
    detail::Call call = detail::make_call<Exec, X, Out>(graph.own_rows(), roots, options, {});
    if (cache != nullptr) call.cache = cache->ref();
    detail::aggregate_partitioned(exec, graph, call, detail::matrix_ref<const Scalar>(x),
                                  detail::matrix_ref<RealOf<Scalar>>(out));
  });
}

}  // namespace dist
}  // namespace hopfuse
