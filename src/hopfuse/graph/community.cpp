// A locality order. Label propagation finds clusters; the graph of the clusters is ordered in the
// same way, and so on. Every step reads only the step before, so all backends give one order.

#include "hopfuse/core/random.hpp"
#include "hopfuse/core/search.hpp"
#include "hopfuse/graph/group_by_key.hpp"
#include "hopfuse/graph/matrix.hpp"
#include "hopfuse/graph/order.hpp"

namespace hopfuse::detail {
namespace {

/// The neighbours that a node asks in one round.
constexpr int voters = 31;
constexpr int most_rounds = 24;
/// Rounds stop when fewer than one node in so many changes its label.
constexpr int settled = 100;

struct Vote {
  Csr graph;
  const NodeId* labels;
  RandomStream random;

  /// The most frequent label among the node's own and its voters'. Ties are broken at random, and
  /// differently at each node: one rule for all would let one label sweep the graph.
  KOKKOS_INLINE_FUNCTION NodeId operator()(std::int64_t node) const {
    const RandomStream own = random.fork(node);
    const std::uint64_t luck = own.bits(0);
    const int degree = graph.degree(node);
    // Some sit a round out, or the two sides of a bipartite graph would swap labels for ever.
    if (degree == 0 || luck % 8 == 0) return labels[node];
    const int asked = min(degree, voters);
    const NodeId* const row = graph.neighbors + graph.offset(node);
    const int stride = degree / asked;
    const auto start = static_cast<int>(own.below(1, degree - (asked - 1) * stride));
    NodeId votes[voters + 1];
    HOPFUSE_UNROLL
    for (int j = 0; j < voters; ++j) {
      // With a self loop's vote too, a node would never give up its first label.
      const std::int64_t voter = j < asked ? row[start + j * stride] : node;
      votes[j] = voter != node ? labels[voter] : no_node;
    }
    votes[voters] = labels[node];
    std::uint64_t best = 0;
    const auto weigh = [&](NodeId label) {
      std::uint32_t count = 0;
      HOPFUSE_UNROLL
      for (const NodeId vote : votes) count += static_cast<std::uint32_t>(vote == label);
      const std::uint64_t tie =
          (luck ^ static_cast<std::uint64_t>(label)) * 0x9E3779B97F4A7C15ULL >> 40;
      best = max(best, std::uint64_t{count} << 56 | tie << 32 | static_cast<std::uint32_t>(label));
    };
    HOPFUSE_UNROLL
    for (int j = 0; j < voters; ++j) {
      if (votes[j] != no_node) weigh(votes[j]);
    }
    weigh(votes[voters]);
    return static_cast<NodeId>(best);
  }
};

template <class Exec>
Array<NodeId, Exec> propagate_labels(const Exec& exec, const Csr& graph) {
  auto labels = ordered_nodes(exec, graph, NodeOrder::none);
  auto next = allocate<NodeId*>(exec, "labels", graph.rows);
  for (int round = 0; round < most_rounds; ++round) {
    const Vote vote{graph, labels.data(), RandomStream(round)};
    NodeId* const chosen = next.data();
    std::int64_t changes = 0;
    Kokkos::parallel_reduce(
        "hopfuse::propagate_labels", Range<Exec>(exec, 0, graph.rows),
        KOKKOS_LAMBDA(std::int64_t v, std::int64_t & count) {
          chosen[v] = vote(v);
          count += static_cast<int>(chosen[v] != vote.labels[v]);
        },
        changes);
    std::swap(labels, next);
    if (changes * settled < graph.rows) break;
  }
  return labels;
}

/// For each cluster, up to `voters` random edges that leave it.
template <class Exec>
SparseMatrix<float> cluster_graph(const Exec& exec, const Csr& graph, const NodeId* cluster_of,
                                  NodeId clusters) {
  const auto members = allocate<NodeId*>(exec, "clusters", graph.rows);
  const auto starts =
      group_by_key(exec, {cluster_of, graph.rows}, clusters, Position(), members.data());
  const auto probe = KOKKOS_LAMBDA(std::int64_t item) {
    const std::int64_t cluster = item / voters;
    const RandomStream random = RandomStream(most_rounds).fork(item);
    const EdgeId size = starts(cluster + 1) - starts(cluster);
    const NodeId member = members(starts(cluster) + random.below(0, size));
    const int degree = graph.degree(member);
    if (degree == 0) return no_node;
    const NodeId other =
        cluster_of[graph.neighbors[graph.offset(member) + random.below(1, degree)]];
    return other == cluster ? no_node : other;
  };
  const std::int64_t probes = std::int64_t{clusters} * voters;
  const auto places = allocate<EdgeId*>(exec, "clusters", probes + 1);
  const EdgeId edges = exclusive_sum(
      "hopfuse::count_probes", exec, probes,
      KOKKOS_LAMBDA(std::int64_t item) { return probe(item) != no_node; }, places.data());
  SparseMatrix<float> coarse;
  EdgeId* const offsets =
      coarse.arrays.keep(allocate<EdgeId*>(exec, "clusters", clusters + EdgeId{1}));
  NodeId* const neighbors = coarse.arrays.keep(allocate<NodeId*>(exec, "clusters", edges));
  parallel_for(
      "hopfuse::link_clusters", exec, probes + 1, KOKKOS_LAMBDA(std::int64_t item) {
        if (item % voters == 0) offsets[item / voters] = places(item);
        if (item < probes && places(item + 1) > places(item)) neighbors[places(item)] = probe(item);
      });
  exec.fence();
  coarse.csr = {offsets, neighbors, true, clusters, clusters, edges};
  return coarse;
}

/// Renames the labels that are in use as 0, 1, ..., and returns how many there are.
template <class Exec>
NodeId number_labels(const Exec& exec, const Array<NodeId, Exec>& labels) {
  const auto nodes = static_cast<std::int64_t>(labels.size());
  const auto used = allocate<bool*>(exec, "labels", nodes);
  const auto numbers = allocate<EdgeId*>(exec, "labels", nodes + 1);
  parallel_for(
      "hopfuse::clear_labels", exec, nodes, KOKKOS_LAMBDA(std::int64_t v) { used(v) = false; });
  parallel_for(
      "hopfuse::mark_labels", exec, nodes,
      KOKKOS_LAMBDA(std::int64_t v) { used(labels(v)) = true; });
  const EdgeId count = exclusive_sum(
      "hopfuse::number_labels", exec, nodes, KOKKOS_LAMBDA(std::int64_t v) { return used(v); },
      numbers.data());
  parallel_for(
      "hopfuse::rename_labels", exec, nodes,
      KOKKOS_LAMBDA(std::int64_t v) { labels(v) = static_cast<NodeId>(numbers(labels(v))); });
  exec.fence();
  return static_cast<NodeId>(count);
}

}  // namespace

template <class Exec>
Array<NodeId, Exec> community_order(const Exec& exec, const Csr& graph) {
  const auto labels = propagate_labels(exec, graph);
  const NodeId clusters = number_labels(exec, labels);
  // Each scale must shrink the graph, which bounds the time that all of them take.
  if (clusters > 2 && clusters <= graph.rows - graph.rows / 4 - 1) {
    const auto places = inverted(
        exec, community_order(exec, cluster_graph(exec, graph, labels.data(), clusters).csr));
    parallel_for(
        "hopfuse::rank_clusters", exec, graph.rows,
        KOKKOS_LAMBDA(std::int64_t v) { labels(v) = places(labels(v)); });
    exec.fence();
  }
  return sorted_by(exec, labels, clusters);
}

#define HOPFUSE_INSTANTIATE(Exec) \
  template Array<NodeId, Exec> community_order(const Exec&, const Csr&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
