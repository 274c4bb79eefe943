#include "cli/commands.hpp"
#include "hopfuse/dist/propagation.hpp"
#include "hopfuse/io/host.hpp"

namespace cli {
namespace {

using namespace hopfuse::detail;

hopfuse::PropagationOptions options_of(const Propagate& flags) {
  using hopfuse::Algorithm, hopfuse::NodeOrder, hopfuse::Norm, hopfuse::Reduce;
  require(flags.reduce != "max" || flags.algorithm != "strassen",
          "--algorithm strassen subtracts, so it cannot go with --reduce max");
  return {chosen<Norm>(norm_names, flags.norm), chosen<Reduce>(reduce_names, flags.reduce),
          chosen<Algorithm>(algorithm_names, flags.algorithm),
          chosen<NodeOrder>(order_names, flags.order)};
}

}  // namespace

template <class Exec>
void run(const Exec& exec, const Context& context, const Propagate& propagate) {
  const hopfuse::PropagationOptions options = options_of(propagate);
  const Input& input = propagate.input;
  require(input.options.labels.empty(), "--labels does not apply to propagate");
  auto output = open_output(context, input);
  auto file =
      load(exec, context, input, {true, false, true, false, false, context.ranks.rank() == 0});
  require_features(input, file);
  report(context.terminal.progress(), "propagating", 0, 1);
  const std::int64_t rows = file.graph.num_nodes();
  file.with_features([&](const auto& x) {
    using Real = hopfuse::RealOf<typename std::decay_t<decltype(x)>::value_type>;
    using Space = typename Exec::memory_space;
    const auto plan = at_place(input.path, [&] {
      return hopfuse::dist::Propagation<Real, Space>(exec, {context.ranks, file.graph}, options,
                                                     file.weights);
    });
    say_direction(exec, context, input, file.graph);
    file.graph = {};
    file.weights = {};
    const auto out = allocate<Real**>(exec, "the output", rows, x.extent(1));
    plan.apply(exec, x, out);
    output.write(exec, "/out", out);
  });
  write_names(output, file.node_names);
  output.commit();
  say_written(context, concat(context.ranks.sum(rows), " x ", file.feature_width, ", computed"),
              Exec::name());
}

#define HOPFUSE_INSTANTIATE(Exec) template void run(const Exec&, const Context&, const Propagate&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace cli
