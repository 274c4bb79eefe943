#include "hopfuse/aggregate/gather_lists.hpp"
#include "hopfuse/aggregate/stages.hpp"
#include "hopfuse/core/copy_matrix.hpp"
#include "hopfuse/sample/padded.hpp"

namespace hopfuse::detail {
namespace {

template <class Exec, class Real, class Scalar>
void gather_stage(const Stages<Exec, Real>& stages, int s, bool take_max,
                  const GatherTask<Scalar>& task) {
  stages.template for_each_source<true>(s, [&](const auto& source) {
    gather_lists<Exec>(stages.sampler(), stages[s], stages.expected_rows(s, source.rows), source,
                       take_max, task);
  });
  if (!stages[s].cuts_rows) return;
  const auto cut = stages.chunked(s, task.to.columns);
  gather_lists<Exec>(stages.sampler(), cut.stage, tuning::most_chunks, cut.lists, take_max,
                     GatherTask<Scalar>{task.from, cut.partials, false, task.cache});
  stages.sampler().each(
      "hopfuse::join_chunks", cut.partials.rows * cut.partials.columns,
      JoinChunks<Real>{cut.chunks, cut.partials.as_const(), task.to, take_max, task.average});
}

template <class Exec, class Scalar, class Real>
void reduce_hops(Sampler<Exec>& sampler, const Call& call, int hops,
                 const MatrixRef<const Scalar>& x, const MatrixRef<Real>& out) {
  if (out.empty()) return;
  Stages<Exec, Real> stages(sampler, call, hops, Pass::gather,
                            {x.columns, sizeof(Scalar), x.column_stride, out.column_stride});
  const bool take_max = call.options.reduce == Reduce::max;
  stages.for_each_piece([&](const Piece& piece) {
    const MatrixRef<Scalar> x_copy = stages.template node_copy<Scalar>(piece);
    const MatrixRef<Real> out_copy = stages.root_copy(piece);
    copy_matrix<Exec>(sampler, x_copy, piece.of_nodes(x));
    const MatrixRef<const Scalar> leaves = x_copy.empty() ? piece.of_nodes(x) : x_copy.as_const();
    const MatrixRef<Real> results = out_copy.empty() ? piece.of_roots(out) : out_copy;
    for (int s = stages.last(); s >= 0; --s) {
      const MatrixRef<Real> to = s == 0 ? results : stages.table(s, piece.columns);
      if (s == stages.last()) {
        gather_stage(
            stages, s, take_max,
            GatherTask<Scalar>{leaves, to, stages.averages(s), {call.cache, piece.first_column}});
      } else {
        const MatrixRef<const Real> table = stages.table(s + 1, piece.columns).as_const();
        gather_stage(stages, s, take_max, GatherTask<Real>{table, to, stages.averages(s)});
      }
    }
    if (!out_copy.empty()) copy_matrix<Exec>(sampler, piece.of_roots(out), out_copy.as_const());
  });
}

}  // namespace

template <class Exec, class Scalar>
void forward(const Exec& exec, const Call& call, const ForwardArrays<Scalar>& arrays) {
  const MatrixRef<const Scalar>& x = arrays.x;
  require_shape("x", x, call.edges.csr.columns, "nodes", x.columns);
  require_shape("out", arrays.out, call.roots.size, "roots", x.columns);
  require_apart("out", arrays.out, "x", x);
  if (arrays.first_hop) {
    require_shape("first_hop", *arrays.first_hop, call.roots.size, "roots", x.columns);
    require_apart("first_hop", *arrays.first_hop, "x", x);
    require_apart("first_hop", *arrays.first_hop, "out", arrays.out);
  }
  require_cache_of(call.cache, x);
  if (call.samples) check_padded(call, *call.samples);

  Sampler<Exec> sampler(exec, call);
  reduce_hops(sampler, call, call.options.fanouts.hops(), x, arrays.out);
  if (arrays.first_hop) reduce_hops(sampler, call, 1, x, *arrays.first_hop);
  if (call.samples) write_padded(sampler, *call.samples);
}

#define HOPFUSE_INSTANTIATE(Exec)                                                \
  template void forward(const Exec&, const Call&, const ForwardArrays<float>&);  \
  template void forward(const Exec&, const Call&, const ForwardArrays<double>&); \
  template void forward(const Exec&, const Call&, const ForwardArrays<BFloat16>&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
