#include "cli/selection.hpp"
#include "hopfuse/io/host.hpp"

namespace cli {
namespace {

using hopfuse::detail::concat;

template <class Exec, class Scalar, class Space = typename Exec::memory_space>
void aggregate_into(hopfuse::OutputFile& output, const Exec& exec, const Selected<Exec>& selected,
                    const hopfuse::Features<Scalar, Space>& x, const Aggregate& aggregate) {
  using Real = hopfuse::RealOf<Scalar>;
  const hopfuse::Selection& selection = selected.selection;
  const auto reduce =
      hopfuse::detail::chosen<hopfuse::Reduce>(hopfuse::detail::reduce_names, aggregate.reduce);
  const hopfuse::AggregateOptions options{selection.fanouts, selection.seed,     reduce,
                                          selection.replace, selection.weighted, selection.time};
  const std::int64_t count = selected.num_roots();
  // Memory that is not yet written does not count as used, so the results are weighed together.
  auto per_root = static_cast<double>(x.extent(1) * sizeof(Real));
  if (aggregate.save_samples) {
    per_root += hopfuse::detail::padded_bytes_per_root(options.fanouts, selected.outputs);
  }
  hopfuse::detail::require_memory<Space>(concat("the results of ", count, " roots"),
                                         per_root * static_cast<double>(count));
  hopfuse::ForwardExtras<Scalar, Space> extras;
  if (aggregate.save_samples) {
    extras.samples = hopfuse::make_samples(exec, count, options.fanouts, selected.outputs);
  }
  const auto out = hopfuse::detail::allocate<Real**>(exec, "the output", count, x.extent(1));

  hopfuse::sample_aggregate(exec, selected.graph, x, selected.roots, out, options, extras);
  hopfuse::check(exec);

  output.write(exec, "/out", out);
  if (extras.samples) selected.write_samples(exec, output, *extras.samples);
}

}  // namespace

template <class Exec>
void run(const Exec& exec, const Context& context, const Aggregate& aggregate) {
  const hopfuse::Fanouts fanouts = check_flags(aggregate.selection).fanouts;
  if (aggregate.save_samples) {
    hopfuse::detail::at_place("--save-samples",
                              [&] { hopfuse::detail::padded_width(fanouts, fanouts.hops() - 1); });
  }
  hopfuse::detail::require(aggregate.input.options.labels.empty(),
                           "--labels does not apply to aggregate");
  const auto output = open_output(context, aggregate.input, aggregate.selection.roots);
  const Selected<Exec> selected(exec, context, aggregate.input, aggregate.selection, true,
                                aggregate.save_samples);
  hopfuse::detail::report(context.terminal.progress(), "aggregating", 0, 1);
  selected.file.with_features([&](const auto& x) {
    using Scalar = typename std::decay_t<decltype(x)>::value_type;
    aggregate_into<Exec, Scalar>(*output, exec, selected, x, aggregate);
  });
  selected.write_roots(exec, *output);
  output->commit();
  context.terminal.say(concat("wrote ", context.arguments.output, ": ", selected.num_roots(), " x ",
                              selected.file.feature_width, ", computed on ", Exec::name()));
}

#define HOPFUSE_INSTANTIATE(Exec) template void run(const Exec&, const Context&, const Aggregate&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace cli
