#pragma once

#include "hopfuse/aggregate/call.hpp"
#include "hopfuse/core/features.hpp"
#include "hopfuse/graph/graph.hpp"
#include "hopfuse/sample/samples.hpp"

namespace hopfuse {

/// Further results of sample_aggregate, from the same draws, and its cache. Scalar is the type of
/// `x`.
template <class Scalar, class MemorySpace>
struct ForwardExtras {
  /// Shaped as `out`: the reduction of the first hop's own features.
  std::optional<Features<RealOf<Scalar>, MemorySpace>> first_hop = std::nullopt;
  /// From make_samples, with the same roots and fanouts. They are overwritten.
  std::optional<Samples<MemorySpace>> samples = std::nullopt;
  /// For features in pinned host memory. It must outlive the work.
  const RowCache<MemorySpace>* cache = nullptr;
};

/// Further inputs of sample_aggregate_backward.
template <class Scalar, class MemorySpace>
struct BackwardExtras {
  /// The forward call's features. Reduce::max needs them.
  std::optional<Features<const Scalar, MemorySpace>> x = std::nullopt;
  /// The gradient of ForwardExtras::first_hop.
  std::optional<Features<const RealOf<Scalar>, MemorySpace>> grad_first_hop = std::nullopt;
  /// Saved samples to use in place of drawing them again from the seed.
  std::optional<Samples<MemorySpace>> samples = std::nullopt;
};

namespace detail {

template <class T, class View>
std::optional<MatrixRef<T>> optional_ref(const std::optional<View>& view) {
  return view ? std::optional(matrix_ref<T>(*view)) : std::nullopt;
}

template <class Exec, class Input, class Output, class MemorySpace, class Roots>
Call make_call(const Graph<MemorySpace>& graph, const Roots& roots, const AggregateOptions& options,
               const std::optional<Samples<MemorySpace>>& samples) {
  static_assert(can_access<Exec, typename Input::memory_space> &&
                    can_access<Exec, typename Output::memory_space>,
                "hopfuse: the execution space cannot reach an argument's memory");
  static_assert(is_feature_type<typename Input::non_const_value_type>,
                "hopfuse: features are float, double or hopfuse::BFloat16");
  static_assert(
      std::is_same_v<typename Output::value_type, RealOf<typename Input::non_const_value_type>>,
      "hopfuse: the output must be writable, and double for double input or else float");
  return {make_request<Exec>(graph, roots, options.selection()), options,
          samples ? std::optional(padded_hops<Exec>(*samples)) : std::nullopt};
}

}  // namespace detail

/// Samples neighbours of each root and reduces their features into out(i, :), which is overwritten.
///
/// The last hop's features are reduced into their parents, and so on up to the root. A node with
/// nothing beneath it is left out, and such a root gets zeros. The work is queued on `exec`.
///
/// Throws Error for arguments that do not fit together. A root out of range throws on a host; on a
/// GPU its row is NaN, and check(exec) or a later call throws.
template <class Exec, class MemorySpace, class X, class Roots, class Out>
void sample_aggregate(const Exec& exec, const Graph<MemorySpace>& graph, const X& x,
                      const Roots& roots, const Out& out, const AggregateOptions& options,
                      const ForwardExtras<typename X::non_const_value_type,
                                          typename Graph<MemorySpace>::memory_space>& extras = {}) {
  using Scalar = typename X::non_const_value_type;
  using Real = RealOf<Scalar>;
  detail::Call call = detail::make_call<Exec, X, Out>(graph, roots, options, extras.samples);
  if (extras.cache != nullptr) call.cache = extras.cache->ref();
  detail::forward<Exec, Scalar>(exec, call,
                                {detail::matrix_ref<const Scalar>(x), detail::matrix_ref<Real>(out),
                                 detail::optional_ref<Real>(extras.first_hop)});
}

/// Adds to grad_x the gradient of sample_aggregate's result, exactly for the samples that it drew.
///
/// Under Reduce::max a tie goes to the first pick. Errors are as for sample_aggregate, except that
/// on a GPU a root out of range adds nothing.
template <class Exec, class MemorySpace, class GradOut, class Roots, class GradX,
          class Scalar = typename GradX::value_type>
void sample_aggregate_backward(const Exec& exec, const Graph<MemorySpace>& graph,
                               const GradOut& grad_out, const Roots& roots, const GradX& grad_x,
                               const AggregateOptions& options,
                               const BackwardExtras<Scalar, MemorySpace>& extras = {}) {
  using Real = RealOf<Scalar>;
  static_assert(
      is_feature_type<Scalar> && std::is_same_v<typename GradOut::non_const_value_type, Real>,
      "hopfuse: gradients are double for double features, and else float");
  detail::backward<Exec, Scalar>(
      exec, detail::make_call<Exec, GradOut, GradX>(graph, roots, options, extras.samples),
      {detail::matrix_ref<const Real>(grad_out), detail::matrix_ref<Real>(grad_x),
       detail::optional_ref<const Real>(extras.grad_first_hop),
       detail::optional_ref<const Scalar>(extras.x)});
}

}  // namespace hopfuse
