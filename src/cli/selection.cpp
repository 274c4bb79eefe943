#include "cli/selection.hpp"

#include <filesystem>
#include <numeric>

#include "cli/times.hpp"
#include "hopfuse/core/transfer.hpp"
#include "hopfuse/io/host.hpp"

namespace cli {
namespace {

using hopfuse::NodeId;
using hopfuse::Time;
using hopfuse::TimeOrder;
using hopfuse::WrittenTime;
using namespace hopfuse::detail;

bool is_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

hopfuse::Roots choose_roots(const std::string& roots, NodeId nodes,
                            const std::vector<std::string>& names) {
  if (roots == "all") {
    std::vector<NodeId> all(nodes);
    std::iota(all.begin(), all.end(), 0);
    return {std::move(all), {}};
  }
  try {
    // A list of nodes wins over a file that happens to have such a name.
    return {hopfuse::find_nodes(split_list(roots), nodes, names), {}};
  } catch (const hopfuse::Error& error) {
    if (is_file(roots)) return hopfuse::read_roots(roots, nodes, names);
    const bool could_be_file = roots.find_first_not_of("0123456789,- ") != std::string::npos;
    fail("--roots: ", error.what(), could_be_file ? "; nor is there such a file" : "");
  }
}

}  // namespace

hopfuse::Selection check_flags(const SelectionFlags& flags) {
  hopfuse::Selection selection{
      at_place("--fanout", [&] { return hopfuse::Fanouts(flags.fanouts); }), flags.seed,
      flags.replace, flags.weighted};
  check_rule(flags);
  selection.time.latest = flags.latest;
  if (flags.time_from == "root") selection.time.from = hopfuse::TimeFrom::root;
  if (!flags.time_order.empty()) {
    selection.time.order = chosen<TimeOrder>(time_order_names, flags.time_order);
  }
  return selection;
}

template <class Exec>
Selected<Exec>::Selected(const Exec& exec, const Context& context, const Input& input,
                         const SelectionFlags& flags, bool needs_features, bool reports_edges)
    : selection(check_flags(flags)) {
  const bool needs_times = reports_edges || time_flag(flags) != nullptr || is_file(flags.roots);
  // A bad weight is named by its edge's id.
  file =
      load(exec, context, input,
           {needs_features, false, flags.weighted, needs_times, reports_edges || flags.weighted});
  if (needs_features) require_features(input, file);
  const hopfuse::Roots given = choose_roots(flags.roots, file.graph.num_nodes(), file.node_names);
  require(!flags.weighted || file.graph.num_edges() == 0 || file.weights.size() > 0,
          "--weighted: ", input.path, " has no weights");
  const hopfuse::TimeScale scale = time_scale_for(exec, context, input, flags, file, given.times);
  selection.time.window = window_of(flags, scale);
  roots = to_array(exec, "roots", given.nodes);
  if (!given.times.empty()) {
    // A time between two ticks becomes the one that admits the same edges.
    const TimeOrder order = selection.time.order.value_or(TimeOrder::before);
    const bool up = order == TimeOrder::before || order == TimeOrder::at_or_after;
    std::vector<Time> ticks;
    ticks.reserve(given.times.size());
    for (const WrittenTime& time : given.times)
      ticks.push_back(up ? scale.ceil(time) : scale.floor(time));
    selection.time.roots = root_times = to_array(exec, "root times", ticks);
  }

  report(context.terminal.progress(), "indexing", 0, 1);
  graph = at_place(input.path, [&] {
    return hopfuse::index_edges(exec, file.graph, {file.weights, file.times, file.edge_ids},
                                selection.index_kind());
  });
  file.weights = {};
  note_if_far(exec, context, file, selection.time.window, root_times);
  say_direction(exec, context, input, file.graph);
  outputs = {reports_edges, reports_edges && file.times.size() > 0};
}

template <class Exec>
void Selected<Exec>::write_roots(const Exec& exec, hopfuse::OutputFile& output) const {
  output.write(exec, "/roots", roots);
  if (selection.time.roots) write_times(exec, output, "/roots_time", root_times);
  if (!file.node_names.empty()) output.write_strings("/node_names", file.node_names);
}

template <class Exec>
void Selected<Exec>::write_samples(const Exec& exec, hopfuse::OutputFile& output,
                                   const hopfuse::Samples<Space>& samples) const {
  std::vector<std::int64_t> shape{num_roots()};
  for (int hop = 0; hop < selection.fanouts.hops(); ++hop) {
    shape.push_back(selection.fanouts[hop]);
    const std::string name = concat("/hop", hop + 1);
    output.write(exec, name, samples.hops[hop], shape);
    output.write(exec, name + "_edge", samples.edges[hop], shape);
    if (outputs.times) write_times(exec, output, name + "_time", samples.times[hop], shape);
  }
}

#define HOPFUSE_INSTANTIATE(Exec) template struct Selected<Exec>;
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace cli
