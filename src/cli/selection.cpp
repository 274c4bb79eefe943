#include "cli/selection.hpp"

#include <filesystem>
#include <numeric>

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

/// Empty, or the start and the end.
std::vector<WrittenTime> parse_window(const SelectionFlags& flags) {
  if (!flags.window) return {};
  return at_place("--window", [&] {
    const std::vector<std::string> ends = split_list(*flags.window);
    require(ends.size() == 2 && !ends[0].empty() && !ends[1].empty(), in_quotes(*flags.window),
            " is not START,END: a window needs both");
    return std::vector{hopfuse::parse_time(ends[0]), hopfuse::parse_time(ends[1])};
  });
}

/// The first flag that needs the graph to have times, or null.
const char* time_flag(const SelectionFlags& flags) {
  return flags.window                ? "--window"
         : flags.latest              ? "--latest"
         : !flags.time_order.empty() ? "--time-order"
         : !flags.time_from.empty()  ? "--time-from"
         : !flags.time_unit.empty()  ? "--time-unit"
                                     : nullptr;
}

using TimeRange = Kokkos::MinMaxScalar<Time>;

template <class Exec>
TimeRange range_of(const Exec& exec, const Array<Time, Exec>& times) {
  TimeRange range;
  Kokkos::parallel_reduce(
      "hopfuse::time_range", Range<Exec>(exec, 0, times.size()),
      KOKKOS_LAMBDA(std::int64_t e, TimeRange & seen) {
        seen.min_val = min(seen.min_val, times(e));
        seen.max_val = max(seen.max_val, times(e));
      },
      Kokkos::MinMax<Time>(range));
  return range;
}

/// Times in another unit would otherwise pass in silence, and admit every edge or none.
void note_if_far(const Context& context, const char* what, const TimeRange& given,
                 const TimeRange& edges, std::int64_t scale) {
  const long double span = static_cast<long double>(edges.max_val) - edges.min_val;
  if (given.max_val >= edges.min_val - span && given.min_val <= edges.max_val + span) return;
  context.terminal.say(concat(what, " far from the graph's times, which run from ",
                              format_ticks(edges.min_val, scale), " to ",
                              format_ticks(edges.max_val, scale)));
}

template <class Exec>
std::int64_t units_per_second(const Exec& exec, const Context& context, const std::string& unit,
                              const hopfuse::GraphFile<typename Exec::memory_space>& file) {
  require(!file.dated || unit.empty() || unit == "s", "--time-unit ", unit,
          ": the graph's times are dates, which count seconds");
  if (file.dated || unit == "s") return 1;
  if (!unit.empty()) return unit == "ms" ? 1'000 : unit == "us" ? 1'000'000 : 1'000'000'000;
  // From 1973 to 2286. In any finer unit these numbers would all be early in 1970.
  const Time last = range_of(exec, file.times).max_val / file.time_scale;
  require(last >= 100'000'000 && last < 10'000'000'000,
          "a date was given, but the graph's times are numbers; say what they count with "
          "--time-unit s|ms|us|ns");
  context.terminal.say(
      "the graph's times are taken as seconds since 1970; --time-unit changes that");
  return 1;
}

template <class Exec, class T>
Array<T, Exec> upload(const Exec& exec, const char* label, const std::vector<T>& values) {
  const auto view = allocate<T*>(exec, label, values.size());
  Kokkos::deep_copy(exec, view,
                    Kokkos::View<const T*, Kokkos::HostSpace>(values.data(), values.size()));
  exec.fence();
  return view;
}

}  // namespace

hopfuse::Selection check_flags(const SelectionFlags& flags) {
  hopfuse::Selection selection{
      at_place("--fanout", [&] { return hopfuse::Fanouts(flags.fanouts); }), flags.seed,
      flags.replace, flags.weighted};
  require(!flags.latest || !(flags.weighted || flags.replace),
          "--latest draws nothing, so it cannot go with ",
          flags.weighted ? "--weighted" : "--replace");
  parse_window(flags);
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
  const char* const by_time = time_flag(flags);
  const bool needs_times = reports_edges || by_time != nullptr || is_file(flags.roots);
  // A bad weight is named by its edge's id.
  file =
      load(exec, context, input,
           {needs_features, false, flags.weighted, needs_times, reports_edges || flags.weighted});
  if (needs_features) require_features(input, file);
  const hopfuse::Roots given = choose_roots(flags.roots, file.graph.num_nodes(), file.node_names);
  const bool has_edges = file.graph.num_edges() > 0;
  require(!flags.weighted || !has_edges || file.weights.size() > 0, "--weighted: ", input.path,
          " has no weights");
  if (has_edges && file.times.size() == 0) {
    if (by_time != nullptr) fail(by_time, ": ", input.path, " has no times");
    require(given.times.empty(), flags.roots, ": the roots have times, but ", input.path,
            " has none");
  }
  if (given.times.empty() && !flags.time_from.empty()) {
    require(flags.time_from == "edge" && selection.time.order, "--time-from ", flags.time_from,
            " needs a --roots file with times",
            flags.time_from == "edge" ? ", or --time-order" : "");
  }

  const std::vector<WrittenTime> window = parse_window(flags);
  const auto has_date = [](const std::vector<WrittenTime>& times) {
    return std::any_of(times.begin(), times.end(), [](const auto& time) { return time.is_date; });
  };
  hopfuse::TimeScale scale{file.time_scale};
  if (has_date(window) || has_date(given.times)) {
    scale.units_per_second = units_per_second(exec, context, flags.time_unit, file);
  } else {
    require(flags.time_unit.empty(), "--time-unit applies only to dates in --window or --roots");
  }
  if (!window.empty()) {
    require(scale.units(window[0]) <= scale.units(window[1]),
            "--window: ", in_quotes(*flags.window), " starts after its end");
    selection.time.window = hopfuse::Window(scale.ceil(window[0]), scale.ceil(window[1]));
  }
  roots = upload(exec, "roots", given.nodes);
  if (!given.times.empty()) {
    // A time between two ticks becomes the one that admits the same edges.
    const TimeOrder order = selection.time.order.value_or(TimeOrder::before);
    const bool up = order == TimeOrder::before || order == TimeOrder::at_or_after;
    std::vector<Time> ticks;
    ticks.reserve(given.times.size());
    for (const WrittenTime& time : given.times)
      ticks.push_back(up ? scale.ceil(time) : scale.floor(time));
    selection.time.roots = root_times = upload(exec, "root times", ticks);
  }

  report(context.terminal.progress(), "indexing", 0, 1);
  graph = at_place(input.path, [&] {
    return hopfuse::index_edges(exec, file.graph, {file.weights, file.times, file.edge_ids},
                                selection.index_kind());
  });
  file.weights = {};
  if (has_edges && (selection.time.window || selection.time.roots)) {
    const TimeRange edges = range_of(exec, file.times);
    if (const auto& ends = selection.time.window) {
      note_if_far(context, "the window is", {ends->start(), ends->end()}, edges, file.time_scale);
    }
    if (selection.time.roots) {
      note_if_far(context, "the roots' times are", range_of(exec, root_times), edges,
                  file.time_scale);
    }
  }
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
