#include "cli/selection.hpp"
#include "hopfuse/io/host.hpp"

namespace cli {
namespace {

using hopfuse::detail::concat;

template <class Exec>
void write_blocks(const Exec& exec, const Selected<Exec>& selected,
                  hopfuse::dist::SharedOutput& output) {
  const auto blocks = hopfuse::dist::sample_exact_blocks(exec, *selected.graph, selected.roots,
                                                         selected.selection, selected.outputs);
  for (std::size_t hop = 0; hop < blocks.size(); ++hop) {
    const auto& block = blocks[hop];
    const std::string group = concat("/block", hop + 1, '/');
    // The other ranks have no roots, so their blocks hold only a 0 for the start of no row.
    const std::size_t starts = output.file() != nullptr ? block.indptr.size() : 0;
    output.write(exec, group + "indptr",
                 Kokkos::subview(block.indptr, std::pair(std::size_t{0}, starts)));
    output.write(exec, group + "indices", block.indices);
    output.write(exec, group + "nodes", block.nodes);
    output.write(exec, group + "edge", block.edges);
    if (selected.outputs.times) {
      selected.write_times(exec, output, group + "edge_time", block.edge_times);
    }
    if (selected.selection.time.gives_nodes_times()) {
      selected.write_times(exec, output, group + "node_time", block.node_times);
    }
  }
}

}  // namespace

template <class Exec>
void run(const Exec& exec, const Context& context, const Sample& sample) {
  const hopfuse::Fanouts fanouts = check_flags(sample.selection).fanouts;
  if (!sample.blocks) {
    hopfuse::detail::at_place("--fanout without --blocks",
                              [&] { hopfuse::detail::padded_width(fanouts, fanouts.hops() - 1); });
  }
  hopfuse::detail::require(sample.input.options.labels.empty(),
                           "--labels does not apply to sample");
  hopfuse::detail::require(sample.input.options.features.empty(),
                           "--features does not apply to sample");
  auto output = open_output(context, sample.input, sample.selection.roots);
  const Selected<Exec> selected(exec, context, sample.input, sample.selection,
                                {false, true, sample.blocks});
  hopfuse::detail::report(context.terminal.progress(), "sampling", 0, 1);
  sample.blocks ? write_blocks(exec, selected, output) : selected.write_samples(exec, output);
  selected.write_roots(exec, output);
  output.commit();
  say_written(context,
              concat("the ", sample.blocks ? "blocks" : "samples", " of ", selected.all_roots,
                     " roots, drawn"),
              Exec::name());
}

#define HOPFUSE_INSTANTIATE(Exec) template void run(const Exec&, const Context&, const Sample&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace cli
