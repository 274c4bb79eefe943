#include <map>
#include <numeric>
#include <set>

#include "hopfuse/core/random.hpp"
#include "hopfuse/core/search.hpp"
#include "register.hpp"
#include "samplers.hpp"
#include "workload.hpp"

namespace bench {
namespace {

using namespace hopfuse::detail;
using hopfuse::EdgeId;
using hopfuse::Time;

constexpr int hubs = 32;
constexpr int fanout = 10;
constexpr Time window_start = 250'000;
constexpr Time window_end = 750'000;

enum class Rule { log_normal, one_heavy_edge, window };

/// Rows of one degree, with weights and with times spread over twice the window.
struct Hubs {
  int degree;
  Rule rule;
  reference::Graph host;
  Weights weights;
  support::Vector<Time, Exec> times;

  Hubs(int row_length, Rule timed) : degree(row_length), rule(timed) {
    const EdgeId edges = EdgeId{hubs} * degree;
    for (int hub = 1; hub <= hubs; ++hub) host.offsets.push_back(EdgeId{hub} * degree);
    host.neighbors.resize(edges);
    host.weights = support::download<Exec>(log_normal_weights(edges));
    for (EdgeId e = 0; e < edges; ++e) host.times.push_back(RandomStream(1).below(e, 1'000'000));
    for (int hub = 0; rule == Rule::one_heavy_edge && hub < hubs; ++hub) {
      const auto row = host.weights.begin() + host.offsets[hub];
      row[hub] = 999 * std::accumulate(row, row + degree, 0.0);
    }
    weights = support::upload<Exec>(host.weights);
    times = support::upload<Exec>(host.times);
  }

  void check(const std::vector<EdgeId>& picks) const {
    const std::set<EdgeId> distinct(picks.begin(), picks.end());
    require(distinct.size() == std::size_t{hubs} * fanout, "an edge was picked twice");
    for (std::size_t j = 0; j < picks.size(); ++j) {
      const Time time = host.times.at(picks[j]);
      require(picks[j] / degree == static_cast<EdgeId>(j) / fanout &&
                  (rule != Rule::window || (time >= window_start && time < window_end)),
              "a pick is no candidate");
    }
  }
};

double time_hopfuse(const Hubs& rows) {
  const Exec exec;
  const bool by_time = rows.rule == Rule::window;
  reference::Selection rule{{fanout}, 0, false, !by_time};
  if (by_time) rule.window = {window_start, window_end};
  hopfuse::Selection selection{
      {fanout}, 0, false, !by_time, support::time_rule(rule, decltype(rows.times)())};
  const auto graph = index_edges(exec, support::upload<Exec>(rows.host), {rows.weights, rows.times},
                                 selection.index_kind());
  std::vector<hopfuse::NodeId> all(hubs);
  std::iota(all.begin(), all.end(), 0);
  const auto roots = support::upload<Exec>(all);
  const auto samples = hopfuse::make_samples(exec, hubs, {fanout}, {true});
  const auto call = [&](int i) {
    selection.seed = i;
    sample(exec, graph, roots, samples, selection);
  };
  call(0);
  const std::vector<EdgeId> picks = support::download<Exec>(samples.edges[0]);
  const auto expected = pad_edges(sample(rows.host, {0}, rule), {fanout})[0];
  require(std::equal(expected.begin(), expected.end(), picks.begin()),
          "the picks are not the oracle's");
  rows.check(picks);
  return median_seconds(call);
}

struct Keyed {
  float key;
  int position;
};

/// Each of a row's `lanes` keeps the least keys among its share of `count`.
template <class Read>
void keep_least(int count, int lanes, Keyed* kept, const Read& read) {
  parallel_for(
      "keep_least", Exec(), std::int64_t{hubs} * lanes, KOKKOS_LAMBDA(std::int64_t item) {
        Keyed least[fanout];
        for (Keyed& entry : least) entry = {INFINITY, -1};
        for (int i = static_cast<int>(item % lanes); i < count; i += lanes) {
          Keyed entry = read(item / lanes, i);
          if (!(entry.key < least[fanout - 1].key)) continue;
          HOPFUSE_UNROLL
          for (Keyed& held : least) {
            const Keyed larger = entry.key < held.key ? held : entry;
            held = entry.key < held.key ? entry : held;
            entry = larger;
          }
        }
        for (int j = 0; j < fanout; ++j) kept[item * fanout + j] = least[j];
      });
}

struct EdgeKeys {
  const double* weights;
  const Time* times;
  int degree;
  bool by_time;
  RandomStream random;

  KOKKOS_INLINE_FUNCTION Keyed operator()(std::int64_t hub, int i) const {
    const EdgeId e = hub * degree + i;
    const auto u = static_cast<float>(random.unit(e));
    if (by_time) return {(times[e] >= window_start) & (times[e] < window_end) ? u : INFINITY, i};
    return {-::logf(u) / static_cast<float>(weights[e]), i};
  }
};

struct KeptKeys {
  const Keyed* kept;
  int count;

  KOKKOS_INLINE_FUNCTION Keyed operator()(std::int64_t hub, int i) const {
    return kept[hub * count + i];
  }
};

/// One random key for each edge that qualifies, and the least of them, on all processors.
double time_scan(const Hubs& rows) {
  constexpr int per_lane = 120;
  const auto lanes_for = [](int count) { return is_host<Exec> ? 1 : ceil_div(count, per_lane); };
  const std::int64_t room = std::int64_t{hubs} * lanes_for(rows.degree) * fanout;
  auto kept = allocate<Keyed*>(Exec(), "keys", room);
  auto earlier = allocate<Keyed*>(Exec(), "keys", room);
  const double seconds = median_seconds([&](int i) {
    int lanes = lanes_for(rows.degree);
    keep_least(rows.degree, lanes, kept.data(),
               EdgeKeys{rows.weights.data(), rows.times.data(), rows.degree,
                        rows.rule == Rule::window, RandomStream(i)});
    while (lanes > 1) {
      const int count = lanes * fanout;
      lanes = lanes_for(count);
      std::swap(kept, earlier);
      keep_least(count, lanes, kept.data(), KeptKeys{earlier.data(), count});
    }
  });
  std::vector<EdgeId> picks;
  for (const Keyed& entry : support::download<Exec>(kept.data(), std::size_t{hubs} * fanout)) {
    picks.push_back(static_cast<EdgeId>(picks.size()) / fanout * rows.degree + entry.position);
  }
  rows.check(picks);
  return seconds;
}

/// A binary search of prefix sums, repeated until it finds an edge that is not yet taken.
void redraw(const double* prefix, int degree, RandomStream random, EdgeId* picks) {
  parallel_for(
      "redraw", Exec(), hubs, KOKKOS_LAMBDA(std::int64_t hub) {
        const double* const sums = prefix + hub * degree;
        EdgeId* const taken = picks + hub * fanout;
        for (int j = 0, attempt = 0; j < fanout; ++attempt) {
          const double mark = random.fork(hub).unit(attempt) * sums[degree - 1];
          taken[j] =
              hub * degree + partition_point(degree - 1, [&](int i) { return sums[i] <= mark; });
          bool is_new = true;
          for (int i = 0; i < j; ++i) is_new = is_new && taken[i] != taken[j];
          j += static_cast<int>(is_new);
        }
      });
}

double time_redraw(const Hubs& rows) {
  const int degree = rows.degree;
  std::vector<double> sums = rows.host.weights;
  for (auto row = sums.begin(); row != sums.end(); row += degree)
    std::partial_sum(row, row + degree, row);
  const auto prefix = support::upload<Exec>(sums);
  const auto picks = allocate<EdgeId*>(Exec(), "picks", hubs * fanout);
  const double seconds =
      median_seconds([&](int i) { redraw(prefix.data(), degree, RandomStream(i), picks.data()); });
  rows.check(support::download<Exec>(picks));
  return seconds;
}

}  // namespace

void register_hub_benchmarks() {
  for (const auto& [word, rule] : std::map<std::string, Rule>{{"hub_weighted", Rule::log_normal},
                                                              {"hub_skewed", Rule::one_heavy_edge},
                                                              {"hub_window", Rule::window}}) {
    for (const int degree : {1000, 1'000'000}) {
      add_benchmark(concat(word, '/', degree), benchmark::kMicrosecond,
                    [degree, rule = rule](benchmark::State& state) {
                      Workload::release();
                      const Hubs rows(degree, rule);
                      state.SetIterationTime(time_hopfuse(rows));
                      state.counters["scan_us"] = time_scan(rows) * 1e6;
                      if (rule != Rule::window)
                        state.counters["redraw_us"] = time_redraw(rows) * 1e6;
                    });
    }
  }
}

}  // namespace bench
