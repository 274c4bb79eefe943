#include "cli/commands.hpp"
#include "hopfuse/hopfuse.hpp"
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
  const auto output = open_output(context, input);
  const auto file = load(exec, context, input, {true, false, true, false, false});
  require_features(input, file);
  report(context.terminal.progress(), "propagating", 0, 1);
  file.with_features([&](const auto& x) {
    using Real = hopfuse::RealOf<typename std::decay_t<decltype(x)>::value_type>;
    const auto plan = at_place(input.path, [&] {
      return hopfuse::Propagation<Real, typename Exec::memory_space>(exec, file.graph, options,
                                                                     file.weights);
    });
    const auto out = allocate<Real**>(exec, "the output", file.graph.num_nodes(), x.extent(1));
    plan.apply(exec, x, out);
    output->write(exec, "/out", out);
  });
  say_direction(exec, context, input, file.graph);
  if (!file.node_names.empty()) output->write_strings("/node_names", file.node_names);
  output->commit();
  context.terminal.say(concat("wrote ", context.arguments.output, ": ", file.graph.num_nodes(),
                              " x ", file.feature_width, ", computed on ", Exec::name()));
}

#define HOPFUSE_INSTANTIATE(Exec) template void run(const Exec&, const Context&, const Propagate&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace cli
