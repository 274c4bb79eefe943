#pragma once

#include "hopfuse/dist/partition.hpp"
#include "hopfuse/propagate/propagation.hpp"

namespace hopfuse {
namespace detail {

template <class Real, class MemorySpace>
struct HaloPlan;

template <class Real, class Exec>
std::shared_ptr<HaloPlan<Real, typename Exec::memory_space>> plan_with_halo(
    const Exec& exec, const Partition& partition, const Csr& own_rows,
    const PropagationOptions& options, const EdgeWeights<typename Exec::memory_space>& weights);

template <class Exec, class Scalar>
void apply_with_halo(const Exec& exec, HaloPlan<RealOf<Scalar>, typename Exec::memory_space>& plan,
                     const MatrixRef<const Scalar>& x, const MatrixRef<RealOf<Scalar>>& y,
                     bool accumulate, std::optional<std::size_t> halo_bytes);

}  // namespace detail

namespace dist {

/// What may change from one product to the next.
struct ApplyOptions {
  /// Adds to y, in place of overwriting it.
  bool accumulate = false;
  /// For the rows that travel. By default three quarters of what the rank's x takes.
  std::optional<std::size_t> halo_bytes = std::nullopt;
};

/// hopfuse::Propagation for a partitioned graph. Each rank gives and gets its own rows, and is sent
/// only those others that it reads. On several ranks it keeps nothing of the graph's arrays.
template <class Real, class MemorySpace>
class Propagation {
 public:
  /// Collective. `weights` are those of the rank's own edges. `order` applies within each rank.
  /// Throws Error on every rank as hopfuse::Propagation does, and for `permuted` or
  /// `with_transpose`.
  template <class Exec>
  Propagation(const Exec& exec, const PartitionedGraph<MemorySpace>& graph,
              const PropagationOptions& options = {}, const EdgeWeights<MemorySpace>& weights = {})
      : ranks_(graph.ranks()) {
    ranks_.together([&] {
      detail::require(!options.permuted && !options.with_transpose,
                      "a partitioned graph's plan cannot be permuted or with_transpose");
      if (ranks_.size() == 1) {
        alone_.emplace(exec, graph.own_rows(), options, weights);
      } else {
        plan_ = detail::plan_with_halo<Real>(exec, graph.partition(), graph.own_rows().csr(),
                                             options, weights);
      }
    });
  }

  /// Collective. The rank's rows of y = A x. Waits for `exec`.
  template <class Exec, class X, class Y>
  void apply(const Exec& exec, const X& x, const Y& y, const ApplyOptions& options = {}) const {
    using Scalar = typename X::non_const_value_type;
    ranks_.together([&] {
      if (alone_) {
        alone_->apply(exec, x, y, {false, options.accumulate});
      } else {
        detail::apply_with_halo<Exec, Scalar>(exec, *plan_, detail::matrix_ref<const Scalar>(x),
                                              detail::matrix_ref<Real>(y), options.accumulate,
                                              options.halo_bytes);
      }
      exec.fence();
    });
  }

 private:
  Ranks ranks_;
  std::optional<hopfuse::Propagation<Real, MemorySpace>> alone_;
  std::shared_ptr<detail::HaloPlan<Real, MemorySpace>> plan_;
};

}  // namespace dist
}  // namespace hopfuse
