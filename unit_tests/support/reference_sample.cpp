// The oracle's selection rules. They look at every edge of a row.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "support/reference.hpp"

namespace reference {
namespace {

using Edges = std::vector<std::int64_t>;

std::uint64_t mix(std::uint64_t z) {
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ULL;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBULL;
  return z ^ (z >> 31);
}

std::uint64_t splitmix(std::uint64_t state, std::uint64_t index) {
  return mix(state + (index + 1) * 0x9E3779B97F4A7C15ULL);
}

Edges draw_uniformly(std::uint64_t key, std::int64_t size, int fanout, bool replace) {
  const auto below = [&](std::int64_t j, std::int64_t bound) {
    return static_cast<std::int64_t>(static_cast<__uint128_t>(splitmix(key, j)) * bound >> 64);
  };
  Edges picked;
  std::set<std::int64_t> held;
  for (int j = 0; j < fanout; ++j) {
    const std::int64_t last = replace ? size - 1 : size - fanout + j;
    const std::int64_t proposal = below(j, last + 1);
    picked.push_back(!replace && held.count(proposal) > 0 ? last : proposal);
    held.insert(picked.back());
  }
  return picked;
}

/// Draws among positions [begin, end) of a row, through aligned runs of 2^level of them.
struct WeightedRow {
  std::vector<double> weights;
  std::int64_t begin;
  std::int64_t end;

  struct Run {
    int level;
    std::int64_t index;
  };

  long double weight(Run run) const {
    long double sum = 0;
    for (auto i = run.index << run.level; i < (run.index + 1) << run.level; ++i) sum += weights[i];
    return sum;
  }

  static long double unit(std::uint64_t key, Run run, int purpose) {
    return ((splitmix(key, run.index * 64 + run.level * 2 + purpose) >> 11) | 1U) * 0x1p-53L;
  }

  /// From the shortest up.
  std::vector<Run> largest_runs() const {
    const auto fits = [&](int level, std::int64_t index) {
      return index << level >= begin && (index + 1) << level <= end;
    };
    std::vector<Run> runs;
    for (int level = 0; level < 31; ++level) {
      for (std::int64_t index = begin >> level; index < end >> level; ++index) {
        if (fits(level, index) && !fits(level + 1, index / 2)) runs.push_back({level, index});
      }
    }
    return runs;
  }

  Run choose_half(std::uint64_t key, Run run) const {
    const bool right = unit(key, run, 0) * weight(run) >= weight({run.level - 1, 2 * run.index});
    return {run.level - 1, 2 * run.index + (right ? 1 : 0)};
  }

  long double wait(std::uint64_t key, Run run) const {
    return -std::log(unit(key, run, 1)) / weight(run);
  }

  using Arrivals = std::vector<std::pair<long double, std::int64_t>>;
  void spread(std::uint64_t key, Run run, long double arrival, Arrivals& arrivals) const {
    if (run.level == 0) return arrivals.push_back({arrival, run.index - begin});
    const Run first = choose_half(key, run);
    const Run second{first.level, first.index ^ 1};
    spread(key, first, arrival, arrivals);
    spread(key, second, arrival + wait(key, second), arrivals);
  }

  Edges draw(std::uint64_t key, int fanout, bool replace) const {
    const std::vector<Run> runs = largest_runs();
    Edges picked;
    for (int j = 0; replace && j < fanout; ++j) {
      const std::uint64_t own = splitmix(key, j);
      Run chosen{};
      long double total = 0;
      for (const Run run : runs) {
        total += weight(run);
        if (unit(own, run, 1) * total <= weight(run)) chosen = run;
      }
      while (chosen.level > 0) chosen = choose_half(own, chosen);
      picked.push_back(chosen.index - begin);
    }
    if (replace) return picked;
    Arrivals arrivals;
    for (const Run run : runs) spread(key, run, wait(key, run), arrivals);
    std::sort(arrivals.begin(), arrivals.end());
    for (int j = 0; j < fanout; ++j) picked.push_back(arrivals[j].second);
    return picked;
  }
};

bool qualifies(std::int64_t edge, const Selection& selection, std::optional<std::int64_t> time) {
  if (selection.window && (edge < selection.window->first || edge >= selection.window->second)) {
    return false;
  }
  if (!time) return true;
  const Order order = selection.order.value_or(Order::before);
  return order == Order::before         ? edge < *time
         : order == Order::at_or_before ? edge <= *time
         : order == Order::after        ? edge > *time
                                        : edge >= *time;
}

Edges pick_edges(const Graph& graph, const Selection& selection, int hop, const Vertex& vertex) {
  const auto [node, time] = vertex;
  Edges row;
  for (std::int64_t e = graph.offsets[node]; e < graph.offsets[node + 1]; ++e) {
    if (!selection.weighted || graph.weights[e] > 0) row.push_back(e);
  }
  Edges candidates = row;
  if (selection.by_time()) {
    std::stable_sort(row.begin(), row.end(),
                     [&](auto a, auto b) { return graph.times[a] < graph.times[b]; });
    candidates.clear();
    std::copy_if(row.begin(), row.end(), std::back_inserter(candidates),
                 [&, time = time](auto e) { return qualifies(graph.times[e], selection, time); });
  }
  const auto size = static_cast<std::int64_t>(candidates.size());
  const int fanout = selection.fanouts[hop];
  if (fanout == -1 || size == 0 || (size <= fanout && !selection.replace)) return candidates;
  if (selection.latest) return {candidates.end() - fanout, candidates.end()};

  std::uint64_t key = splitmix(splitmix(mix(selection.seed), hop), node);
  if (time) key = splitmix(key, *time);
  Edges picked;
  if (selection.weighted) {
    const std::int64_t begin = std::find(row.begin(), row.end(), candidates[0]) - row.begin();
    WeightedRow weighted{{}, begin, begin + size};
    for (const std::int64_t e : row) weighted.weights.push_back(graph.weights[e]);
    picked = weighted.draw(key, fanout, selection.replace);
  } else {
    picked = draw_uniformly(key, size, fanout, selection.replace);
  }
  for (std::int64_t& pick : picked) pick = candidates[pick];
  return picked;
}

Vertex reached(const Graph& graph, const Selection& selection, const Vertex& parent,
               std::int64_t edge) {
  if (selection.root_times.empty() && !selection.order)
    return {graph.neighbors[edge], std::nullopt};
  return {graph.neighbors[edge], selection.from_root ? parent.second : graph.times[edge]};
}

Tree grow(const Graph& graph, const Vertex& vertex, int hop, const Selection& selection) {
  Tree tree{vertex.first, {}};
  if (hop == static_cast<int>(selection.fanouts.size())) return tree;
  for (const std::int64_t edge : pick_edges(graph, selection, hop, vertex)) {
    tree.children.push_back(
        grow(graph, reached(graph, selection, vertex, edge), hop + 1, selection));
    tree.children.back().edge = edge;
  }
  return tree;
}

std::vector<Vertex> root_vertices(const std::vector<std::int32_t>& roots,
                                  const Selection& selection) {
  std::vector<Vertex> vertices;
  for (std::size_t i = 0; i < roots.size(); ++i) {
    vertices.emplace_back(roots[i], std::nullopt);
    if (!selection.root_times.empty()) vertices.back().second = selection.root_times[i];
  }
  return vertices;
}

}  // namespace

Forest sample(const Graph& graph, const std::vector<std::int32_t>& roots,
              const Selection& selection) {
  Forest forest;
  for (const Vertex& root : root_vertices(roots, selection)) {
    forest.push_back(grow(graph, root, 0, selection));
  }
  return forest;
}

std::vector<Block> sample_blocks(const Graph& graph, const std::vector<std::int32_t>& roots,
                                 const Selection& selection) {
  std::vector<Block> blocks;
  std::vector<Vertex> vertices = root_vertices(roots, selection);
  const bool looks_back = selection.order.value_or(Order::before) <= Order::at_or_before;
  for (std::size_t hop = 0; hop < selection.fanouts.size(); ++hop) {
    Block& block = blocks.emplace_back();
    const std::vector<Vertex> destinations = vertices;
    std::map<Vertex, std::int32_t> numbers;
    for (std::size_t i = 0; i < vertices.size(); ++i) numbers.emplace(vertices[i], i);
    for (const Vertex& destination : destinations) {
      for (const auto edge : pick_edges(graph, selection, static_cast<int>(hop), destination)) {
        const Vertex vertex = reached(graph, selection, destination, edge);
        const auto [entry, is_new] = numbers.emplace(vertex, vertices.size());
        if (is_new) vertices.push_back(vertex);
        block.indices.push_back(entry->second);
        block.edges.push_back(edge);
      }
      block.indptr.push_back(static_cast<std::int32_t>(block.indices.size()));
    }
    for (const auto& [node, time] : vertices) {
      block.nodes.push_back(node);
      if (selection.root_times.empty() && !selection.order) continue;
      block.node_times.push_back(time.value_or(looks_back ? INT64_MAX : INT64_MIN));
    }
  }
  return blocks;
}

}  // namespace reference
