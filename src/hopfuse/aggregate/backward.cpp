#include "hopfuse/aggregate/argmax.hpp"
#include "hopfuse/aggregate/scatter.hpp"
#include "hopfuse/aggregate/stages.hpp"
#include "hopfuse/core/copy_matrix.hpp"
#include "hopfuse/sample/padded.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "hopfuse/aggregate/cuda/ordered_scatter.hpp"
#include "hopfuse/aggregate/cuda/scatter.hpp"
#endif

namespace hopfuse::detail {
namespace {

template <class Exec, class Real>
void clear_table(const Exec& exec, const Rows& rows, std::int64_t expected_rows,
                 const MatrixRef<Real>& table) {
  // A CPU thread clears a block; a GPU's threads stride through the rows that turn out to be used.
  const std::int64_t items =
      ceil_div<std::int64_t>(expected_rows * table.row_stride, is_host<Exec> ? 1 << 14 : 8);
  parallel_for(
      "hopfuse::clear_table", exec, items, KOKKOS_LAMBDA(std::int64_t item) {
        const std::int64_t size = rows.end() * table.row_stride;
        if (is_host<Exec>) {
          const std::int64_t block = ceil_div(size, items);
          for (std::int64_t i = item * block; i < min(size, (item + 1) * block); ++i)
            table.data[i] = 0;
        } else {
          for (std::int64_t i = item; i < size; i += items) table.data[i] = 0;
        }
      });
}

#ifdef KOKKOS_ENABLE_CUDA
template <class Real>
void scatter_atomically(const Stages<Kokkos::Cuda, Real>& stages, int s,
                        const ScatterTask<Real>& task) {
  const Sampler<Kokkos::Cuda>& sampler = stages.sampler();
  const auto scatter = [&](const Stage& stage, std::int64_t rows, const auto& source,
                           const ScatterTask<Real>& part) {
    if (sampler.warp_level)
      return scatter_in_blocks(sampler.exec, sampler.machine, stage, rows, source, part);
    for_each_list("hopfuse::scatter", sampler.exec, source,
                  share_lists(sampler.machine, rows, stage.hops.leaves()),
                  AtomicScatter<Real>{part});
  };
  stages.template for_each_source<true>(s, [&](const auto& source) {
    scatter(stages[s], stages.expected_rows(s, source.rows), source, task);
  });
  if (!stages[s].cuts_rows) return;
  const auto cut = stages.chunked(s, task.to.columns);
  sampler.each("hopfuse::spread_over_chunks", cut.partials.rows * cut.partials.columns,
               SpreadOverChunks<Real>{cut.chunks, task.from, cut.partials, task.average});
  scatter(cut.stage, tuning::most_chunks, cut.lists,
          {cut.partials.as_const(), task.to, false, false});
}
#endif

template <class Exec, class Real>
void scatter_stage(const Stages<Exec, Real>& stages, int s, [[maybe_unused]] bool ordered,
                   const ScatterTask<Real>& task) {
  const Sampler<Exec>& sampler = stages.sampler();
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (!is_host<Exec>) {
    if (!ordered) return scatter_atomically(stages, s, task);
    if (sampler.warp_level) {
      return stages.template for_each_source<false>(s, [&](const auto& source) {
        ordered_scatter_in_warps(sampler.exec, sampler.machine, source, task);
      });
    }
  }
#endif
  stages.template for_each_source<false>(s, [&](const auto& source) {
    ordered_scatter(sampler, source, stages[s].hops.leaves(), task);
  });
}

/// The gradient of a sum or a mean flows down through the tables.
template <class Exec, class Real>
void scatter_columns(const Stages<Exec, Real>& stages, bool ordered,
                     const MatrixRef<const Real>& grad_out, const MatrixRef<Real>& grad_x) {
  MatrixRef<const Real> from = grad_out;
  for (int s = 0; s <= stages.last(); ++s) {
    const MatrixRef<Real> to = s == stages.last() ? grad_x : stages.table(s + 1, grad_x.columns);
    if (s < stages.last()) {
      const Rows rows = stages.rows(s + 1);
      clear_table(stages.sampler().exec, rows, stages.expected_rows(s + 1, rows), to);
    }
    scatter_stage(stages, s, ordered,
                  ScatterTask<Real>{from, to, stages.averages(s), stages.may_miss_leaves(s)});
    from = to.as_const();
  }
}

template <class Exec, class Real>
void scatter_through_copies(const Stages<Exec, Real>& stages, const Piece& piece, bool ordered,
                            const MatrixRef<const Real>& grad_out, const MatrixRef<Real>& grad_x) {
  const Launcher<Exec>& launcher = stages.sampler();
  const MatrixRef<Real> from = stages.root_copy(piece);
  const MatrixRef<Real> to = stages.template node_copy<Real>(piece);
  copy_matrix(launcher, from, grad_out);
  if (!to.empty()) clear_table(launcher.exec, Rows({nullptr, to.rows}, 0), to.rows, to);
  scatter_columns(stages, ordered, from.empty() ? grad_out : from.as_const(),
                  to.empty() ? grad_x : to);
  if (!to.empty()) copy_matrix(launcher, grad_x, to.as_const(), true);
}

template <class Exec, class Real, class Scalar>
void find_winners(const Stages<Exec, Real>& stages, int s, const MatrixRef<const Scalar>& from) {
  const std::int64_t columns = from.columns;
  const FindWinners<Scalar> find{
      from, s < stages.last() ? stages.winners(s + 1, columns) : MatrixRef<NodeId>(),
      stages.table(s, columns), stages.winners(s, columns)};
  stages.template for_each_source<false>(s, [&](const auto& source) {
    for_each_list("hopfuse::find_winners", stages.sampler().exec, source,
                  stages.shape(s, source.rows), find);
  });
}

template <class Exec, class Scalar, class Real>
void add_gradient(Sampler<Exec>& sampler, const Call& call, int hops,
                  const MatrixRef<const Real>& grad_out, const BackwardArrays<Scalar>& arrays) {
  if (grad_out.empty() || (call.samples && (*call.samples)[hops - 1].nodes.empty())) return;
  const bool ordered = is_host<Exec> || call.options.deterministic;
  const Pass pass = call.options.reduce == Reduce::max ? Pass::argmax
                    : ordered                          ? Pass::ordered_scatter
                                                       : Pass::scatter;
  const std::int64_t stride =
      pass == Pass::argmax ? arrays.x->column_stride : arrays.grad_x.column_stride;
  Stages<Exec, Real> stages(sampler, call, hops, pass,
                            {grad_out.columns, sizeof(Scalar), stride, grad_out.column_stride});
  stages.for_each_piece([&](const Piece& piece) {
    const MatrixRef<const Real> from = piece.of_roots(grad_out);
    const MatrixRef<Real> to = piece.of_nodes(arrays.grad_x);
    if (pass != Pass::argmax) return scatter_through_copies(stages, piece, ordered, from, to);
    find_winners(stages, stages.last(), piece.of_nodes(*arrays.x));
    for (int s = stages.last() - 1; s >= 0; --s) {
      find_winners(stages, s, stages.table(s + 1, from.columns).as_const());
    }
    add_to_winners(sampler.exec, stages.winners(0, from.columns), from, to, ordered);
  });
}

/// A GPU reports a bad id while it loads the samples; a host refuses before it adds anything.
template <class Exec>
void check_saved_hop([[maybe_unused]] const Exec& exec, const Call& call, int hop) {
  const MatrixRef<NodeId> ids = (*call.samples)[hop].nodes;
  require(ids.columns <= max_nodes, "the samples have ", ids.columns,
          " leaves for each root; the limit is ", max_nodes);
  if constexpr (is_host<Exec>) {
    const NodeId limit = call.edges.csr.columns;
    const IdOutside outside{{ids.data, ids.rows * ids.columns}, no_node, limit};
    const auto bad = find_first("hopfuse::check_samples", exec, outside.ids.size, outside);
    if (bad) fail_id_out_of_range(IdArray::samples, *bad / ids.columns, ids.data[*bad], limit);
  }
}

}  // namespace

template <class Exec, class Scalar>
void backward(const Exec& exec, const Call& call, const BackwardArrays<Scalar>& arrays) {
  const std::int64_t width = arrays.grad_out.columns;
  const int hops = call.options.fanouts.hops();
  require_shape("grad_out", arrays.grad_out, call.roots.size, "roots", width);
  require_shape("grad_x", arrays.grad_x, call.edges.csr.columns, "nodes", width);
  require_apart("grad_x", arrays.grad_x, "grad_out", arrays.grad_out);
  if (arrays.grad_first_hop) {
    require_shape("grad_first_hop", *arrays.grad_first_hop, call.roots.size, "roots", width);
    require_apart("grad_x", arrays.grad_x, "grad_first_hop", *arrays.grad_first_hop);
  }
  require(arrays.x || call.options.reduce != Reduce::max,
          "the gradient of a maximum needs the features: set BackwardExtras::x");
  if (arrays.x) {
    require_shape("x", *arrays.x, call.edges.csr.columns, "nodes", width);
    require_apart("grad_x", arrays.grad_x, "x", *arrays.x);
  }
  if (call.samples) check_padded(call, *call.samples);
  if (call.samples) check_saved_hop(exec, call, hops - 1);
  if (call.samples && arrays.grad_first_hop) check_saved_hop(exec, call, 0);

  Sampler<Exec> sampler(exec, call);
  add_gradient(sampler, call, hops, arrays.grad_out, arrays);
  if (arrays.grad_first_hop) add_gradient(sampler, call, 1, *arrays.grad_first_hop, arrays);
}

#define HOPFUSE_INSTANTIATE(Exec)                                                  \
  template void backward(const Exec&, const Call&, const BackwardArrays<float>&);  \
  template void backward(const Exec&, const Call&, const BackwardArrays<double>&); \
  template void backward(const Exec&, const Call&, const BackwardArrays<BFloat16>&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
