#include "hopfuse/propagate/propagation.hpp"

#include "hopfuse/aggregate/tuning.hpp"
#include "hopfuse/core/entries.hpp"
#include "hopfuse/propagate/strassen.hpp"
#include "hopfuse/propagate/tuning.hpp"

namespace hopfuse::detail {

template <class Real>
struct PropagationPlan {
  PropagationOptions options;
  NodeId rows;
  NodeId columns;
  /// Null, or the rows of x and y in the order by which Strassen's method quarters them.
  const NodeId* nodes;
  Schedule<Real> forward;
  Schedule<Real> transposed;
};

namespace {

void check_options(const PropagationOptions& options) {
  require(options.reduce != Reduce::mean,
          "reduce is mean, but must be sum or max; for a mean, set norm");
  if (options.reduce != Reduce::max) return;
  require(options.algorithm != Algorithm::strassen, "strassen subtracts, so it cannot take a max");
  require(!options.with_transpose, "with_transpose is set, but a transposed max is no gradient");
}

template <class Scalar>
struct PlainBuffers {
  using Real = RealOf<Scalar>;
  /// Without rows if x is read, or y written, where it is.
  MatrixRef<Scalar> x;
  MatrixRef<Real> y;
  MatrixRef<Real> partials;
};

/// Calls use(first column, columns, buffers), where carve(arena, columns) lays out the buffers.
template <class Exec, class Carve, class Use>
void for_each_pass(const Exec& exec, std::int64_t width, const Carve& carve, const Use& use) {
  const auto bytes = [&](std::int64_t columns) {
    Arena measure;
    carve(measure, columns);
    return measure.used();
  };
  // Powers of two keep every pass aligned.
  std::int64_t most = tuning::max_pass_columns;
  while (most > tuning::narrowest_pass && bytes(min(most, width)) > tuning::pass_bytes) most /= 2;
  Workspace<Exec> workspace(exec);
  for (std::int64_t first = 0; first < width; first += most) {
    const std::int64_t columns = min(most, width - first);
    use(first, columns, workspace.carve([&](Arena& arena) { return carve(arena, columns); }));
  }
}

}  // namespace

template <class Real, class Exec>
std::shared_ptr<const PropagationPlan<Real>> plan_propagation(
    const Exec& exec, const Csr& graph, const PropagationOptions& options,
    const EdgeWeights<typename Exec::memory_space>& weights, const Array<NodeId, Exec>& order) {
  return plan_matrix(exec, normalized<Real>(exec, graph, weights, options.norm), options, order);
}

template <class Real, class Exec>
std::shared_ptr<const PropagationPlan<Real>> plan_matrix(const Exec& exec,
                                                         const SparseMatrix<Real>& matrix,
                                                         const PropagationOptions& options,
                                                         const Array<NodeId, Exec>& order) {
  check_options(options);
  const bool strassen = options.algorithm == Algorithm::strassen;
  const bool ordered = options.order != NodeOrder::none;
  const auto places =
      ordered && (options.permuted || strassen) ? inverted(exec, order) : Array<NodeId, Exec>();
  const Numbering numbering{ordered ? order.data() : nullptr, places.data()};
  const auto schedule = [&](const SparseMatrix<Real>& factor) {
    if (!strassen) return make_schedule(exec, factor, options.algorithm, numbering);
    return make_schedule(exec, strassen_matrix(exec, factor, numbering.places),
                         Algorithm::automatic, {});
  };
  return std::make_shared<PropagationPlan<Real>>(PropagationPlan<Real>{
      options, matrix.csr.rows, matrix.csr.columns, options.permuted ? nullptr : numbering.order,
      schedule(matrix),
      options.with_transpose ? schedule(transposed(exec, matrix)) : Schedule<Real>()});
}

template <class Exec, class Scalar>
void apply_plan(const Exec& exec, const PropagationPlan<RealOf<Scalar>>& plan,
                const MatrixRef<const Scalar>& x, const MatrixRef<RealOf<Scalar>>& y,
                const ApplyOptions& options) {
  using Real = RealOf<Scalar>;
  const bool turned = options.transposed;
  require(!turned || plan.options.with_transpose,
          "transposed is set, but the plan was not made with_transpose");
  require_shape("x", x, turned ? plan.rows : plan.columns, "nodes to read from", x.columns);
  require_shape("y", y, turned ? plan.columns : plan.rows, "nodes to write", x.columns);
  require_apart("y", y, "x", x);
  if (y.empty()) return;
  const Launcher<Exec> launcher(exec, plan.options.path);
  const Schedule<Real>& schedule = turned ? plan.transposed : plan.forward;
  if (plan.options.algorithm == Algorithm::strassen) {
    return for_each_pass(
        exec, x.columns,
        [&](Arena& arena, std::int64_t columns) {
          return StrassenBuffers<Real>(arena, schedule, columns);
        },
        [&](std::int64_t first, std::int64_t columns, const StrassenBuffers<Real>& buffers) {
          strassen_multiply(launcher, schedule, plan.nodes, x.column_block(first, columns),
                            y.column_block(first, columns), buffers, options.accumulate);
        });
  }
  const bool copies_x = !is_fast_to_read(launcher, x);
  const bool copies_y = is_worth_copying(launcher.machine, y.rows, y.columns, y.column_stride);
  for_each_pass(
      exec, x.columns,
      [&](Arena& arena, std::int64_t columns) {
        return PlainBuffers<Scalar>{take_rows<Scalar>(arena, copies_x ? x.rows : 0, columns),
                                    take_rows<Real>(arena, copies_y ? y.rows : 0, columns),
                                    take_rows<Real>(arena, schedule.partial_rows, columns)};
      },
      [&](std::int64_t first, std::int64_t columns, const PlainBuffers<Scalar>& buffers) {
        const MatrixRef<const Scalar> from = x.column_block(first, columns);
        const MatrixRef<Real> to = y.column_block(first, columns);
        copy_matrix(launcher, buffers.x, from);
        multiply(launcher, schedule, copies_x ? buffers.x.as_const() : from,
                 copies_y ? buffers.y : to, buffers.partials, plan.options.reduce == Reduce::max,
                 options.accumulate && !copies_y);
        if (copies_y) copy_matrix(launcher, to, buffers.y.as_const(), options.accumulate);
      });
}

template <class Exec, class Scalar>
void permute_rows(const Exec& exec, VectorRef<const NodeId> rows,
                  const MatrixRef<const Scalar>& from, const MatrixRef<Scalar>& to) {
  require_shape("from", from, rows.size, "nodes", from.columns);
  require_shape("to", to, rows.size, "nodes", from.columns);
  require_apart("to", to, "from", from);
  CopyRows<Scalar>{to, from, rows.data}.run(exec);
}

#define HOPFUSE_INSTANTIATE_PLAN(Exec, Real)                                                      \
  template std::shared_ptr<const PropagationPlan<Real>> plan_propagation(                         \
      const Exec&, const Csr&, const PropagationOptions&, const EdgeWeights<Exec::memory_space>&, \
      const Array<NodeId, Exec>&);                                                                \
  template std::shared_ptr<const PropagationPlan<Real>> plan_matrix(                              \
      const Exec&, const SparseMatrix<Real>&, const PropagationOptions&,                          \
      const Array<NodeId, Exec>&);
#define HOPFUSE_INSTANTIATE_TYPE(Exec, Scalar)                                                     \
  template void apply_plan(const Exec&, const PropagationPlan<RealOf<Scalar>>&,                    \
                           const MatrixRef<const Scalar>&, const MatrixRef<RealOf<Scalar>>&,       \
                           const ApplyOptions&);                                                   \
  template void permute_rows(const Exec&, VectorRef<const NodeId>, const MatrixRef<const Scalar>&, \
                             const MatrixRef<Scalar>&);
#define HOPFUSE_INSTANTIATE(Exec)        \
  HOPFUSE_INSTANTIATE_PLAN(Exec, float)  \
  HOPFUSE_INSTANTIATE_PLAN(Exec, double) \
  HOPFUSE_FOR_EACH_FEATURE_TYPE(HOPFUSE_INSTANTIATE_TYPE, Exec)
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
