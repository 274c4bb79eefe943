#include <filesystem>
#include <numeric>

#include "cli/commands.hpp"
#include "hopfuse/hopfuse.hpp"
#include "hopfuse/io/host.hpp"

namespace cli {
namespace {

using hopfuse::NodeId;
using hopfuse::detail::at_place;
using hopfuse::detail::concat;

std::vector<NodeId> choose_roots(const std::string& roots, NodeId nodes,
                                 const std::vector<std::string>& names) {
  if (roots == "all") {
    std::vector<NodeId> all(nodes);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  std::error_code ignored;
  const bool is_file = std::filesystem::exists(roots, ignored);
  try {
    // A list of nodes wins over a file that happens to have such a name.
    return hopfuse::find_nodes(split_list(roots), nodes, names);
  } catch (const hopfuse::Error& error) {
    if (is_file) return hopfuse::read_roots(roots, nodes, names);
    const bool could_be_file = roots.find_first_not_of("0123456789,- ") != std::string::npos;
    hopfuse::detail::fail("--roots: ", error.what(),
                          could_be_file ? "; nor is there such a file" : "");
  }
}

template <class Exec, class Scalar, class Space = typename Exec::memory_space>
void aggregate_into(hopfuse::OutputFile& output, const Exec& exec,
                    const hopfuse::Graph<Space>& graph, const hopfuse::Features<Scalar, Space>& x,
                    const std::vector<NodeId>& root_ids, const hopfuse::AggregateOptions& options,
                    bool save_samples) {
  using Real = hopfuse::RealOf<Scalar>;
  const auto count = static_cast<std::int64_t>(root_ids.size());
  const auto roots = hopfuse::detail::allocate<NodeId*>(exec, "roots", count);
  Kokkos::deep_copy(exec, roots,
                    Kokkos::View<const NodeId*, Kokkos::HostSpace>(root_ids.data(), count));
  const int hops = save_samples ? options.fanouts.hops() : 0;
  // Memory that is not yet written does not count as used, so the results are weighed together.
  auto per_root = static_cast<double>(x.extent(1) * sizeof(Real));
  for (int hop = 0; hop < hops; ++hop)
    per_root +=
        static_cast<double>(hopfuse::detail::padded_width(options.fanouts, hop) * sizeof(NodeId));
  hopfuse::detail::require_memory<Space>(concat("the results of ", count, " roots"),
                                         per_root * static_cast<double>(count));
  hopfuse::ForwardExtras<Scalar, Space> extras;
  if (save_samples) extras.samples = hopfuse::make_samples(exec, count, options.fanouts);
  const auto out = hopfuse::detail::allocate<Real**>(exec, "the output", count, x.extent(1));

  hopfuse::sample_aggregate(exec, graph, x, roots, out, options, extras);
  hopfuse::check(exec);

  output.write(exec, "/roots", roots);
  output.write(exec, "/out", out);
  std::vector<std::int64_t> shape{count};
  for (int hop = 0; hop < hops; ++hop) {
    shape.push_back(options.fanouts[hop]);
    output.write(exec, concat("/hop", hop + 1), extras.samples->hops[hop], shape);
  }
}

}  // namespace

template <class Exec>
void run(const Exec& exec, const Context& context, const Aggregate& aggregate) {
  using hopfuse::Reduce;
  const hopfuse::AggregateOptions options{
      at_place("--fanout", [&] { return hopfuse::Fanouts(aggregate.fanouts); }), aggregate.seed,
      aggregate.reduce == "mean"  ? Reduce::mean
      : aggregate.reduce == "sum" ? Reduce::sum
                                  : Reduce::max,
      aggregate.replace};
  if (aggregate.save_samples) {
    at_place("--save-samples", [&] {
      return hopfuse::detail::padded_width(options.fanouts, options.fanouts.hops() - 1);
    });
  }
  const std::string& path = aggregate.input.path;
  hopfuse::detail::require(aggregate.input.options.labels.empty(),
                           "--labels does not apply to aggregate");
  const auto output = open_output(context, aggregate.input, aggregate.roots);
  const auto file = load(exec, context, aggregate.input, {true, false, false, false, false});
  hopfuse::detail::require(file.x.index() != 0, path,
                           ": it has no features; give them with --features");
  const std::vector<NodeId> roots =
      choose_roots(aggregate.roots, file.graph.num_nodes(), file.node_names);
  if (!aggregate.input.options.undirected && !hopfuse::is_symmetric(exec, file.graph)) {
    context.terminal.say(concat(path, ": the graph is directed: ",
                                aggregate.input.options.reverse
                                    ? "with --reverse, an edge's source reads from its target, and "
                                      "a matrix's column from its row"
                                    : "an edge's target reads from its source, and a matrix's row "
                                      "from its column; --reverse turns that"));
  }
  hopfuse::detail::report(context.terminal.progress(), "aggregating", 0, 1);
  file.with_features([&](const auto& x) {
    using Scalar = typename std::decay_t<decltype(x)>::value_type;
    aggregate_into<Exec, Scalar>(*output, exec, file.graph, x, roots, options,
                                 aggregate.save_samples);
  });
  if (!file.node_names.empty()) output->write_strings("/node_names", file.node_names);
  output->commit();
  context.terminal.say(concat("wrote ", context.arguments.output, ": ", roots.size(), " x ",
                              file.feature_width, ", computed on ", Exec::name()));
}

#define HOPFUSE_INSTANTIATE(Exec) template void run(const Exec&, const Context&, const Aggregate&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace cli
