#include "hopfuse/graph/generate.hpp"

#include <cmath>

#include "hopfuse/core/random.hpp"
#include "hopfuse/graph/from_edges.hpp"
#include "hopfuse/graph/group_by_key.hpp"

namespace hopfuse {
namespace detail {
namespace {

enum Purpose : int { degree_draws, edge_draws, id_draws, centres, noise, splits, edge_times };

constexpr std::int64_t seconds_per_day = 86'400;

Csr csr_of_offsets(const EdgeId* offsets, std::int64_t nodes, EdgeId edges) {
  return {offsets, nullptr, true, static_cast<NodeId>(nodes), static_cast<NodeId>(nodes), edges};
}

struct ScaledDegree {
  const double* unscaled;
  double scale;
  NodeId limit;

  KOKKOS_INLINE_FUNCTION EdgeId operator()(std::int64_t node) const {
    if (node == 0) return limit;
    return static_cast<EdgeId>(min<double>(max(::rint(unscaled[node] * scale), 1.0), limit));
  }
};

/// Returns the number of edges.
template <class Exec>
EdgeId draw_offsets(const Exec& exec, const GraphShape& shape, RandomStream random,
                    EdgeId* offsets) {
  const auto unscaled = allocate<double*>(exec, "degrees", shape.nodes);
  const double sigma = shape.sigma;
  parallel_for(
      "hopfuse::draw_degrees", exec, shape.nodes, KOKKOS_LAMBDA(std::int64_t v) {
        unscaled(v) = ::exp(sigma * random.normal(v) - sigma * sigma / 2);
      });
  // Clipping moves the mean, so the scale is found by iteration.
  ScaledDegree degree{unscaled.data(), shape.mean_degree, shape.max_degree};
  const Range<Exec> nodes(exec, 0, shape.nodes);
  EdgeId edges = 0;
  for (int round = 0; round < 5; ++round) {
    if (round > 0) {
      degree.scale *=
          shape.mean_degree * static_cast<double>(shape.nodes) / static_cast<double>(edges);
    }
    Kokkos::parallel_reduce(
        "hopfuse::sum_degrees", nodes,
        KOKKOS_LAMBDA(std::int64_t v, EdgeId & sum) { sum += degree(v); }, edges);
  }
  Kokkos::parallel_scan(
      "hopfuse::scan_degrees", nodes, KOKKOS_LAMBDA(std::int64_t v, EdgeId & sum, bool final) {
        sum += degree(v);
        if (final) offsets[v + 1] = sum;
        if (final && v == 0) offsets[0] = 0;
      });
  exec.fence();
  return edges;
}

template <class Exec>
Graph<typename Exec::memory_space> draw_graph(const Exec& exec, const GraphShape& shape,
                                              RandomStream random, const Array<NodeId, Exec>& ids,
                                              const Progress& progress) {
  const std::int64_t nodes = shape.nodes;
  auto offsets = allocate<EdgeId*>(exec, "offsets", nodes + 1);
  const EdgeId edges = draw_offsets(exec, shape, random.fork(degree_draws), offsets.data());
  auto targets = edge_targets(exec, csr_of_offsets(offsets.data(), nodes, edges));
  auto sources = allocate<NodeId*>(exec, "edge sources", edges);
  const RandomStream picks = random.fork(edge_draws);
  const std::int64_t community = shape.community_size;
  const double inside = shape.inside;
  report(progress, "drawing edges", 1, 10);
  // The target of a uniformly drawn edge is a node drawn in proportion to its degree.
  parallel_for(
      "hopfuse::draw_edges", exec, edges, KOKKOS_LAMBDA(EdgeId e) {
        const std::int64_t first = targets(e) / community * community;
        const bool stays = picks.unit(2 * e) < inside;
        const EdgeId begin = stays ? offsets(first) : 0;
        const EdgeId end = stays ? offsets(min(first + community, nodes)) : edges;
        sources(e) = ids(targets(begin + picks.below(2 * e + 1, end - begin)));
      });
  exec.fence();
  report(progress, "drawing edges", 4, 10);
  // Building is stable, so edges that are grouped by source give sorted rows.
  const auto regrouped = allocate<NodeId*>(exec, "edge targets", edges);
  offsets = group_by_key(
      exec, vector_ref<const NodeId>(sources), nodes,
      KOKKOS_LAMBDA(EdgeId e) { return ids(targets(e)); }, regrouped.data());
  targets = sources = Array<NodeId, Exec>();
  report(progress, "drawing edges", 7, 10);
  sources = edge_targets(exec, csr_of_offsets(offsets.data(), nodes, edges));
  return graph_from_edges(exec, sources, regrouped, nodes);
}

/// Bell-shaped with variance 1, and made of integers so that every backend rounds it alike.
KOKKOS_INLINE_FUNCTION int bell(std::uint64_t bits) {
  int sum = -2 * 0xFFFF;
  for (int part = 0; part < 4; ++part) sum += static_cast<int>(bits >> 16 * part & 0xFFFFU);
  return sum;
}
constexpr float bell_unit = 1 / 37837.2F;

template <class Exec>
void draw_node_data(const Exec& exec, const GraphShape& shape, RandomStream random,
                    const Array<NodeId, Exec>& ids, Dataset<typename Exec::memory_space>& data) {
  const std::int64_t community = shape.community_size;
  const int classes = max(shape.classes, 1);
  const int width = shape.feature_width;
  if (width > 0) {
    const auto features = make_features<float>(exec, "features", shape.nodes, width);
    const auto x = matrix_ref<float>(features);
    const int run = is_host<Exec> ? width : 4;
    const int runs = ceil_div(width, run);
    parallel_for(
        "hopfuse::draw_features", exec, shape.nodes * runs, KOKKOS_LAMBDA(std::int64_t item) {
          const std::int64_t v = item / runs;
          const RandomStream centre = random.fork(centres).fork(v / community % classes);
          const RandomStream own = random.fork(noise).fork(v);
          const int first = static_cast<int>(item % runs) * run;
          for (int c = first; c < min(first + run, width); ++c) {
            x(ids(v), c) =
                static_cast<float>(bell(centre.bits(c)) + 4 * bell(own.bits(c))) * (bell_unit / 4);
          }
        });
    data.x = features;
  }
  if (shape.classes == 0) return;
  const auto labels = data.labels = allocate<std::int64_t*>(exec, "labels", shape.nodes);
  const auto train = data.train_mask = allocate<std::uint8_t*>(exec, "train mask", shape.nodes);
  const auto val = data.val_mask = allocate<std::uint8_t*>(exec, "validation mask", shape.nodes);
  const auto test = data.test_mask = allocate<std::uint8_t*>(exec, "test mask", shape.nodes);
  parallel_for(
      "hopfuse::draw_labels", exec, shape.nodes, KOKKOS_LAMBDA(std::int64_t v) {
        const std::uint64_t fifth = random.fork(splits).below(v, 5);
        labels(ids(v)) = v / community % classes;
        train(ids(v)) = fifth < 3;
        val(ids(v)) = fifth == 3;
        test(ids(v)) = fifth == 4;
      });
}

void check_shape(const GraphShape& shape) {
  require(shape.nodes >= 1 && shape.nodes <= max_nodes, "shape.nodes is ", shape.nodes,
          ", but must be 1 to ", max_nodes);
  require(shape.mean_degree >= 1 && shape.mean_degree <= shape.max_degree, "shape.mean_degree is ",
          shape.mean_degree, ", but must be from 1 to max_degree, ", shape.max_degree);
  require(shape.sigma >= 0 && shape.sigma <= 10, "shape.sigma is ", shape.sigma,
          ", but must be 0 to 10");
  require(shape.community_size >= 1, "shape.community_size is ", shape.community_size);
  require(shape.feature_width >= 0 && shape.classes >= 0 && shape.days >= 0,
          "shape.feature_width, classes and days are ", shape.feature_width, ", ", shape.classes,
          " and ", shape.days, ", but none may be negative");
}

}  // namespace
}  // namespace detail

template <class Exec>
Dataset<typename Exec::memory_space> generate(const Exec& exec, const GraphShape& shape,
                                              const GenerateOptions& options) {
  using namespace detail;
  check_shape(shape);
  const double building = shape.mean_degree * (is_host<Exec> ? 12 : 24);
  const double finished = shape.mean_degree * (shape.days > 0 ? 12 : 4) + 4.0 * shape.feature_width;
  require_memory<typename Exec::memory_space>(
      concat("a graph of ", shape.nodes, " nodes"),
      static_cast<double>(shape.nodes) * (max(building, finished) + 32));

  const RandomStream random(options.seed);
  const RandomPermutation shuffle{random.fork(id_draws), shape.nodes};
  const bool shuffled = options.shuffle_ids;
  const auto ids = allocate<NodeId*>(exec, "ids", shape.nodes);
  parallel_for(
      "hopfuse::draw_ids", exec, shape.nodes,
      KOKKOS_LAMBDA(std::int64_t v) { ids(v) = static_cast<NodeId>(shuffled ? shuffle(v) : v); });

  Dataset<typename Exec::memory_space> data;
  data.graph = draw_graph(exec, shape, random, ids, options.progress);
  report(options.progress, "drawing edges", 1, 1);
  draw_node_data(exec, shape, random, ids, data);
  if (shape.days > 0) {
    const auto times = data.times = allocate<std::int64_t*>(exec, "times", data.graph.num_edges());
    const std::int64_t span = shape.days * seconds_per_day;
    parallel_for(
        "hopfuse::draw_times", exec, data.graph.num_edges(), KOKKOS_LAMBDA(EdgeId e) {
          times(e) = static_cast<std::int64_t>(random.fork(edge_times).below(e, span));
        });
  }
  exec.fence();
  return data;
}

#define HOPFUSE_INSTANTIATE(Exec)                                               \
  template Dataset<Exec::memory_space> generate(const Exec&, const GraphShape&, \
                                                const GenerateOptions&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse
