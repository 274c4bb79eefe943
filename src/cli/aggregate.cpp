#include "hopfuse/dist/aggregate.hpp"
#include "cli/selection.hpp"
#include "hopfuse/io/host.hpp"

namespace cli {
namespace {

using hopfuse::detail::concat;

/// Beside features that are too large for the GPU, the output may be too, and goes in runs.
template <class Space>
double room_for_output(const hopfuse::ReadOptions& options) {
  constexpr double least = 256 << 20;
  const auto free = static_cast<double>(hopfuse::detail::available_memory(Space()));
  return std::min(free / 4, options.device_memory
                                ? std::max(static_cast<double>(*options.device_memory), least)
                                : free);
}

template <class Exec, class Scalar, class Space = typename Exec::memory_space>
void aggregate_into(hopfuse::dist::SharedOutput& output, const Exec& exec,
                    const Selected<Exec>& selected, const hopfuse::Features<Scalar, Space>& x,
                    const Aggregate& aggregate) {
  using namespace hopfuse::detail;
  using Real = hopfuse::RealOf<Scalar>;
  const hopfuse::Selection& selection = selected.selection;
  hopfuse::AggregateOptions options{selection.fanouts,
                                    selection.seed,
                                    chosen<hopfuse::Reduce>(reduce_names, aggregate.reduce),
                                    selection.replace,
                                    selection.weighted,
                                    selection.time};
  const std::int64_t count = selected.num_roots();
  const double bytes = static_cast<double>(count) * static_cast<double>(x.extent(1) * sizeof(Real));
  const std::int64_t runs = selected.graph->ranks().max(
      selected.file.pinned_x
          ? static_cast<std::int64_t>(bytes / room_for_output<Space>(aggregate.input.options)) + 1
          : 1);
  const double samples =
      aggregate.save_samples ? padded_bytes_per_root(options.fanouts, selected.outputs) : 0;
  require_memory<Space>(
      concat("the results of ", count, " roots"),
      std::max(bytes / static_cast<double>(runs), samples * static_cast<double>(count)));
  const auto out = allocate<Real**>(exec, "the output", ceil_div(count, runs), x.extent(1));
  for (std::int64_t run = 0; run < runs; ++run) {
    const std::pair some(even_start(count, run, runs), even_start(count, run + 1, runs));
    if (options.time.roots) options.time.roots = Kokkos::subview(selected.root_times, some);
    const auto rows =
        Kokkos::subview(out, std::pair(std::int64_t{0}, some.second - some.first), Kokkos::ALL);
    hopfuse::dist::sample_aggregate(exec, *selected.graph, x, Kokkos::subview(selected.roots, some),
                                    rows, options, &selected.file.x_cache);
    output.write_at(exec, "/out", rows, selected.first_root + some.first, selected.all_roots);
  }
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
  auto output = open_output(context, aggregate.input, aggregate.selection.roots);
  const Selected<Exec> selected(exec, context, aggregate.input, aggregate.selection,
                                {true, aggregate.save_samples});
  hopfuse::detail::report(context.terminal.progress(), "aggregating", 0, 1);
  selected.file.with_features([&](const auto& x) {
    using Scalar = typename std::decay_t<decltype(x)>::value_type;
    aggregate_into<Exec, Scalar>(output, exec, selected, x, aggregate);
  });
  if (aggregate.save_samples) selected.write_samples(exec, output);
  selected.write_roots(exec, output);
  output.commit();
  say_written(context, concat(selected.all_roots, " x ", selected.file.feature_width, ", computed"),
              Exec::name());
}

#define HOPFUSE_INSTANTIATE(Exec) template void run(const Exec&, const Context&, const Aggregate&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace cli
