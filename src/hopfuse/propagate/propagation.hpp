#pragma once

#include "hopfuse/graph/graph.hpp"
#include "hopfuse/propagate/options.hpp"

namespace hopfuse {
namespace detail {

template <class Real>
struct PropagationPlan;

template <class Real, class Exec>
std::shared_ptr<const PropagationPlan<Real>> plan_propagation(
    const Exec& exec, const Csr& graph, const PropagationOptions& options,
    const EdgeWeights<typename Exec::memory_space>& weights, const Array<NodeId, Exec>& order);

/// The same for a matrix that is normalised already.
template <class Real, class Exec>
std::shared_ptr<const PropagationPlan<Real>> plan_matrix(const Exec& exec,
                                                         const SparseMatrix<Real>& matrix,
                                                         const PropagationOptions& options,
                                                         const Array<NodeId, Exec>& order);

template <class Exec, class Scalar>
void apply_plan(const Exec& exec, const PropagationPlan<RealOf<Scalar>>& plan,
                const MatrixRef<const Scalar>& x, const MatrixRef<RealOf<Scalar>>& y,
                const ApplyOptions& options);

template <class Exec, class Scalar>
void permute_rows(const Exec& exec, VectorRef<const NodeId> rows,
                  const MatrixRef<const Scalar>& from, const MatrixRef<Scalar>& to);

}  // namespace detail

/// The product Y = A X of a graph's matrix with features: analysed once, applied many times. Real
/// is the type of the sums and of Y: float for float and BFloat16 features, and double for double.
///
/// It shares the graph's arrays, and copies the weights. Copies are shallow, and may be applied on
/// several instances at once.
template <class Real, class MemorySpace>
class Propagation {
  static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>,
                "hopfuse: a plan sums in float or double");

 public:
  using Nodes = Kokkos::View<NodeId*, Kokkos::LayoutRight, MemorySpace>;

  /// Waits for `exec`. Without weights every edge has 1. Throws Error for options that do not go
  /// together or with the graph, and for a row sum that Norm::gcn cannot take the root of.
  template <class Exec>
  Propagation(const Exec& exec, const Graph<MemorySpace>& graph,
              const PropagationOptions& options = {}, const EdgeWeights<MemorySpace>& weights = {})
      : graph_(graph) {
    require_reachable<Exec>();
    if (options.order != NodeOrder::none || options.permuted) {
      order_ = detail::ordered_nodes(exec, graph.csr(), options.order);
      if (options.permuted) places_ = detail::inverted(exec, order_);
    }
    plan_ = detail::plan_propagation<Real>(exec, graph.csr(), options, weights, order_);
  }

  /// Queues y = A x on `exec`. A row without edges gives zeros. The same call gives the same bits,
  /// and allocates nothing once the instance's workspace is warm. Throws Error for shapes that do
  /// not match, or a y that overlaps x.
  template <class Exec, class X, class Y>
  void apply(const Exec& exec, const X& x, const Y& y, const ApplyOptions& options = {}) const {
    using Scalar = typename X::non_const_value_type;
    require_reachable<Exec, X, Y>();
    static_assert(is_feature_type<Scalar> && std::is_same_v<RealOf<Scalar>, Real> &&
                      std::is_same_v<typename Y::value_type, Real>,
                  "hopfuse: a float plan takes float or BFloat16 to writable float, and a double "
                  "plan takes double to writable double");
    detail::apply_plan<Exec, Scalar>(exec, *plan_, detail::matrix_ref<const Scalar>(x),
                                     detail::matrix_ref<Real>(y), options);
  }

  /// The nodes in the plan's order. Empty for NodeOrder::none, unless the plan is `permuted`.
  Kokkos::View<const NodeId*, MemorySpace> order() const { return order_; }

  /// For a `permuted` plan: copies rows from the graph's order into the plan's, and back.
  template <class Exec, class From, class To>
  void permute(const Exec& exec, const From& from, const To& to) const {
    copy_in_order(exec, order_, from, to);
  }
  template <class Exec, class From, class To>
  void unpermute(const Exec& exec, const From& from, const To& to) const {
    copy_in_order(exec, places_, from, to);
  }

 private:
  template <class Exec, class... Views>
  static void require_reachable() {
    static_assert(detail::is_backend<Exec>, "hopfuse runs on Serial, OpenMP and Cuda");
    static_assert((detail::can_access<Exec, MemorySpace> && ... &&
                   detail::can_access<Exec, typename Views::memory_space>),
                  "hopfuse: the execution space cannot reach an argument's memory");
  }

  template <class Exec, class From, class To>
  void copy_in_order(const Exec& exec, const Nodes& rows, const From& from, const To& to) const {
    using Scalar = typename To::value_type;
    require_reachable<Exec, From, To>();
    static_assert(is_feature_type<Scalar>, "hopfuse: features are float, double or BFloat16");
    detail::require(static_cast<NodeId>(places_.size()) == graph_.num_nodes(),
                    "the plan takes rows in the graph's order: set `permuted` to change that");
    detail::permute_rows(exec, detail::vector_ref<const NodeId>(rows),
                         detail::matrix_ref<const Scalar>(from), detail::matrix_ref<Scalar>(to));
  }

  Graph<MemorySpace> graph_;
  Nodes order_;
  Nodes places_;
  std::shared_ptr<const detail::PropagationPlan<Real>> plan_;
};

}  // namespace hopfuse
