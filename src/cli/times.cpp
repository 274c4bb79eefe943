#include "cli/times.hpp"

#include "hopfuse/io/host.hpp"

namespace cli {
namespace {

using hopfuse::Time;
using hopfuse::WrittenTime;
using namespace hopfuse::detail;
using TimeRange = Kokkos::MinMaxScalar<Time>;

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

template <class Exec>
TimeRange range_of(const Exec& exec, const Context& context, const Array<Time, Exec>& times) {
  TimeRange range;
  Kokkos::parallel_reduce(
      "hopfuse::time_range", Range<Exec>(exec, 0, times.size()),
      KOKKOS_LAMBDA(std::int64_t e, TimeRange & seen) {
        seen.min_val = min(seen.min_val, times(e));
        seen.max_val = max(seen.max_val, times(e));
      },
      Kokkos::MinMax<Time>(range));
  range.min_val = context.ranks.min(range.min_val);
  range.max_val = context.ranks.max(range.max_val);
  return range;
}

template <class Exec>
std::int64_t units_per_second(const Exec& exec, const Context& context, const std::string& unit,
                              const hopfuse::GraphFile<typename Exec::memory_space>& file) {
  require(!file.dated || unit.empty() || unit == "s", "--time-unit ", unit,
          ": the graph's times are dates, which count seconds");
  if (file.dated || unit == "s") return 1;
  if (!unit.empty()) return unit == "ms" ? 1'000 : unit == "us" ? 1'000'000 : 1'000'000'000;
  // From 1973 to 2286. In any finer unit these numbers would all be early in 1970.
  const Time last = range_of(exec, context, file.times).max_val / file.time_scale;
  require(last >= 100'000'000 && last < 10'000'000'000,
          "a date was given, but the graph's times are numbers; say what they count with "
          "--time-unit s|ms|us|ns");
  context.terminal.say(
      "the graph's times are taken as seconds since 1970; --time-unit changes that");
  return 1;
}

}  // namespace

void check_rule(const SelectionFlags& flags) {
  require(!flags.latest || !(flags.weighted || flags.replace),
          "--latest draws nothing, so it cannot go with ",
          flags.weighted ? "--weighted" : "--replace");
  parse_window(flags);
}

const char* time_flag(const SelectionFlags& flags) {
  return flags.window                ? "--window"
         : flags.latest              ? "--latest"
         : !flags.time_order.empty() ? "--time-order"
         : !flags.time_from.empty()  ? "--time-from"
         : !flags.time_unit.empty()  ? "--time-unit"
                                     : nullptr;
}

template <class Exec>
hopfuse::TimeScale time_scale_for(const Exec& exec, const Context& context, const Input& input,
                                  const SelectionFlags& flags,
                                  const hopfuse::GraphFile<typename Exec::memory_space>& file,
                                  const std::vector<WrittenTime>& root_times) {
  const bool has_edges = file.graph.num_edges() > 0;
  const char* const by_time = time_flag(flags);
  if (has_edges && file.times.size() == 0) {
    if (by_time != nullptr) fail(by_time, ": ", input.path, " has no times");
    require(root_times.empty(), flags.roots, ": the roots have times, but ", input.path,
            " has none");
  }
  if (root_times.empty() && !flags.time_from.empty()) {
    require(flags.time_from == "edge" && !flags.time_order.empty(), "--time-from ", flags.time_from,
            " needs a --roots file with times",
            flags.time_from == "edge" ? ", or --time-order" : "");
  }

  const std::vector<WrittenTime> window = parse_window(flags);
  const auto has_date = [](const std::vector<WrittenTime>& times) {
    return std::any_of(times.begin(), times.end(), [](const auto& time) { return time.is_date; });
  };
  hopfuse::TimeScale scale{file.time_scale};
  if (has_date(window) || has_date(root_times)) {
    scale.units_per_second = units_per_second(exec, context, flags.time_unit, file);
  } else {
    require(flags.time_unit.empty(), "--time-unit applies only to dates in --window or --roots");
  }
  return scale;
}

std::optional<hopfuse::Window> window_of(const SelectionFlags& flags,
                                         const hopfuse::TimeScale& scale) {
  const std::vector<WrittenTime> ends = parse_window(flags);
  if (ends.empty()) return std::nullopt;
  require(scale.units(ends[0]) <= scale.units(ends[1]), "--window: ", in_quotes(*flags.window),
          " starts after its end");
  return hopfuse::Window(scale.ceil(ends[0]), scale.ceil(ends[1]));
}

template <class Exec>
void note_if_far(const Exec& exec, const Context& context,
                 const hopfuse::GraphFile<typename Exec::memory_space>& file,
                 const std::optional<hopfuse::Window>& window,
                 const std::vector<Time>& root_times) {
  if ((!window && root_times.empty()) || !context.ranks.any(file.times.size() > 0)) return;
  const TimeRange edges = range_of(exec, context, file.times);
  const long double span = static_cast<long double>(edges.max_val) - edges.min_val;
  const auto note = [&](const char* what, Time first, Time last) {
    if (last >= edges.min_val - span && first <= edges.max_val + span) return;
    context.terminal.say(concat(what, " far from the graph's times, which run from ",
                                format_ticks(edges.min_val, file.time_scale), " to ",
                                format_ticks(edges.max_val, file.time_scale)));
  };
  if (window) note("the window is", window->start(), window->end());
  if (root_times.empty()) return;
  const auto [first, last] = std::minmax_element(root_times.begin(), root_times.end());
  note("the roots' times are", *first, *last);
}

#define HOPFUSE_INSTANTIATE(Exec)                                                      \
  template hopfuse::TimeScale time_scale_for(                                          \
      const Exec&, const Context&, const Input&, const SelectionFlags&,                \
      const hopfuse::GraphFile<Exec::memory_space>&, const std::vector<WrittenTime>&); \
  template void note_if_far(const Exec&, const Context&,                               \
                            const hopfuse::GraphFile<Exec::memory_space>&,             \
                            const std::optional<hopfuse::Window>&, const std::vector<Time>&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace cli
