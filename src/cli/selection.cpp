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

hopfuse::Roots find_roots(const std::string& roots, NodeId nodes,
                          const std::vector<std::string>& names) {
  try {
    // A list of nodes wins over a file that happens to have such a name.
    return {hopfuse::find_nodes(split_list(roots), nodes, names), {}};
  } catch (const hopfuse::Error& error) {
    if (is_file(roots)) return hopfuse::read_roots(roots, nodes, names);
    const bool could_be_file = roots.find_first_not_of("0123456789,- ") != std::string::npos;
    fail("--roots: ", error.what(), could_be_file ? "; nor is there such a file" : "");
  }
}

std::vector<Time> ticks_of(const std::vector<WrittenTime>& times, const hopfuse::TimeScale& scale,
                           TimeOrder order) {
  // A time between two ticks becomes the one that admits the same edges.
  const bool up = order == TimeOrder::before || order == TimeOrder::at_or_after;
  std::vector<Time> ticks;
  ticks.reserve(times.size());
  for (const WrittenTime& time : times) ticks.push_back(up ? scale.ceil(time) : scale.floor(time));
  return ticks;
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
                         const SelectionFlags& flags, const Needs& needs)
    : selection(check_flags(flags)) {
  const hopfuse::Ranks& ranks = context.ranks;
  const bool takes_all = flags.roots == "all";
  const bool needs_times = needs.edges || time_flag(flags) != nullptr || is_file(flags.roots);
  Input sampled = input;
  sampled.options.host_features = true;
  // A bad weight is named by its edge's id.
  file = load(exec, context, sampled,
              {needs.features, false, flags.weighted, needs_times, needs.edges || flags.weighted,
               ranks.rank() == 0 || !takes_all});
  if (needs.features) require_features(input, file);
  const Starts rows = ranks.starts(file.graph.num_nodes());
  const hopfuse::Roots given =
      takes_all ? hopfuse::Roots()
                : find_roots(flags.roots, static_cast<NodeId>(rows.back()), file.node_names);
  require(!flags.weighted || file.graph.num_edges() == 0 || file.weights.size() > 0,
          "--weighted: ", input.path, " has no weights");
  const hopfuse::TimeScale scale = time_scale_for(exec, context, input, flags, file, given.times);
  selection.time.window = window_of(flags, scale);

  all_roots = takes_all ? rows.back() : static_cast<std::int64_t>(given.nodes.size());
  const auto first_of = [&](int rank) {
    if (needs.roots_on_one_rank) return rank == 0 ? 0 : all_roots;
    return takes_all ? rows[rank] : even_start(all_roots, rank, ranks.size());
  };
  first_root = first_of(ranks.rank());
  const std::int64_t end = first_of(ranks.rank() + 1);
  std::vector<NodeId> own(end - first_root);
  std::iota(own.begin(), own.end(), static_cast<NodeId>(first_root));
  if (!takes_all) std::copy_n(given.nodes.begin() + first_root, own.size(), own.begin());
  roots = to_array(exec, "roots", own);
  const std::vector<Time> ticks =
      ticks_of(given.times, scale, selection.time.order.value_or(TimeOrder::before));
  if (!ticks.empty()) {
    selection.time.roots = root_times =
        to_array(exec, "root times", std::vector(ticks.begin() + first_root, ticks.begin() + end));
  }

  report(context.terminal.progress(), "indexing", 0, 1);
  graph.emplace(ranks, at_place(input.path, [&] {
                  return hopfuse::index_edges(exec, file.graph,
                                              {file.weights, file.times, file.edge_ids},
                                              selection.index_kind());
                }));
  file.weights = {};
  note_if_far(exec, context, file, selection.time.window, ticks);
  say_direction(exec, context, input, file.graph);
  outputs = {needs.edges, needs.edges && ranks.any(file.times.size() > 0)};
}

template <class Exec>
void Selected<Exec>::write_roots(const Exec& exec, hopfuse::dist::SharedOutput& output) const {
  output.write(exec, "/roots", roots);
  if (selection.time.roots) write_times(exec, output, "/roots_time", root_times);
  write_names(output, file.node_names);
}

template <class Exec>
void Selected<Exec>::write_samples(const Exec& exec, hopfuse::dist::SharedOutput& output) const {
  const auto samples = hopfuse::make_samples(exec, num_roots(), selection.fanouts, outputs);
  hopfuse::dist::sample(exec, *graph, roots, samples, selection);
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
