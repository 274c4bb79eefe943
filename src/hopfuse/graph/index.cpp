#include "hopfuse/graph/index.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "hopfuse/graph/edge_runs.hpp"
#include "hopfuse/graph/from_edges.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "hopfuse/graph/cuda/sort_by_key.hpp"
#endif

namespace hopfuse::detail {
namespace {

template <class Exec>
using Weights = EdgeWeights<typename Exec::memory_space>;

template <class Exec>
bool rows_are_sorted(const Exec& exec, const Csr& csr, const Time* times) {
  using Runs = EdgeRuns<Exec>;
  EdgeId descents = 0;
  Kokkos::parallel_reduce(
      "hopfuse::check_time_order", Range<Exec>(exec, 0, Runs{csr}.count()),
      KOKKOS_LAMBDA(EdgeId run, EdgeId & count) {
        Runs{csr}.for_each(run, [&](NodeId row, EdgeId begin, EdgeId end) {
          for (EdgeId e = max(begin, csr.offset(row) + 1); e < end; ++e) {
            count += static_cast<int>(times[e] < times[e - 1]);
          }
        });
      },
      descents);
  return descents == 0;
}

/// The edges' positions with each row in order of time, and ties in the order that they had.
template <class Exec>
Array<EdgeId, Exec> order_by_time(const Exec& exec, const Csr& csr, const Time* times) {
  const auto order = allocate<EdgeId*>(exec, "time index", csr.edges);
  constexpr std::int64_t rows_at_once = 64;
  const Range<Exec, Kokkos::Schedule<Kokkos::Dynamic>> groups(
      exec, 0, ceil_div<std::int64_t>(csr.rows, rows_at_once));
  Kokkos::parallel_for("hopfuse::sort_by_time", groups, [&](std::int64_t group) {
    std::vector<std::pair<Time, EdgeId>> pairs;
    const std::int64_t end = min<std::int64_t>((group + 1) * rows_at_once, csr.rows);
    for (std::int64_t row = group * rows_at_once; row < end; ++row) {
      const EdgeId first = csr.offset(row);
      const EdgeId size = csr.degree(row);
      pairs.resize(size);
      for (EdgeId j = 0; j < size; ++j) pairs[j] = {times[first + j], first + j};
      std::sort(pairs.begin(), pairs.end());
      for (EdgeId j = 0; j < size; ++j) order(first + j) = pairs[j].second;
    }
  });
  exec.fence();
  return order;
}

#ifdef KOKKOS_ENABLE_CUDA
/// Two stable sorts of all the edges, which unlike a sort of each row do not mind hubs.
Array<EdgeId, Kokkos::Cuda> order_by_time(const Kokkos::Cuda& exec, const Csr& csr,
                                          const Time* times) {
  const auto order = allocate<EdgeId*>(exec, "time index", csr.edges);
  {
    const auto keys = allocate<Time*>(exec, "sorted keys", csr.edges);
    parallel_for(
        "hopfuse::copy_pairs", exec, csr.edges, KOKKOS_LAMBDA(EdgeId e) {
          keys(e) = times[e];
          order(e) = e;
        });
    sort_by_key(exec, keys.data(), order.data(), csr.edges, 64);
  }
  const auto targets = edge_targets(exec, csr);
  const auto rows = allocate<NodeId*>(exec, "sorted keys", csr.edges);
  parallel_for(
      "hopfuse::copy_pairs", exec, csr.edges,
      KOKKOS_LAMBDA(EdgeId e) { rows(e) = targets(order(e)); });
  sort_by_key(exec, rows.data(), order.data(), csr.edges, bits_for(csr.rows));
  return order;
}
#endif

/// Which of the graph's edges an order holds. `places` is empty if it holds them all, unmoved.
template <class Exec>
struct Arrangement {
  Csr csr;
  Array<EdgeId, Exec> offsets;
  Array<EdgeId, Exec> places;

  KOKKOS_FORCEINLINE_FUNCTION EdgeId place(EdgeId e) const {
    return places.data() != nullptr ? places(e) : e;
  }
};

template <class Exec>
Arrangement<Exec> without_zero_weights(const Exec& exec, const Arrangement<Exec>& all,
                                       const Weights<Exec>& weights, EdgeId kept) {
  const Csr csr = all.csr;
  const auto places = allocate<EdgeId*>(exec, "weight index", kept);
  Kokkos::parallel_scan(
      "hopfuse::drop_zero_weights", Range<Exec>(exec, 0, csr.edges),
      KOKKOS_LAMBDA(EdgeId e, EdgeId & before, bool final) {
        if (weights[all.place(e)] == 0) return;
        if (final) places(before) = all.place(e);
        ++before;
      });
  // Sorting keeps an edge within its row, so the places of earlier rows are all smaller.
  const auto offsets = allocate<EdgeId*>(exec, "weight index", csr.rows + EdgeId{1});
  parallel_for(
      "hopfuse::find_rows", exec, csr.rows + EdgeId{1}, KOKKOS_LAMBDA(std::int64_t row) {
        const EdgeId first = csr.offset(row);
        offsets(row) = partition_point(kept, [&](EdgeId e) { return places(e) < first; });
      });
  return {{offsets.data(), nullptr, true, csr.rows, csr.columns, kept}, offsets, places};
}

struct WeightSummary {
  EdgeId positive = 0;
  /// A power of two, which changes no draw, and keeps sums and quotients within a double.
  double scale = 1;
};

template <class Exec>
void fail_weight(const Exec& exec, const EdgeOrder& plain, const Weights<Exec>& weights, EdgeId e) {
  const Csr csr = plain.csr;
  const auto weight = allocate<double*>(exec, "a weight", 1);
  const auto row = allocate<EdgeId*>(exec, "a row", 1);
  parallel_for(
      "hopfuse::find_edge", exec, 1, KOKKOS_LAMBDA(std::int64_t) {
        weight(0) = weights[e];
        row(0) = row_of_edge(csr, e);
      });
  const double value = read_value(exec, weight.data());
  fail("the weight of edge ",
       plain.ids != nullptr ? read_value(exec, plain.ids + e) : plain.origin.edge + e,
       ", from node ", read_value(exec, csr.neighbors + e), " to node ",
       plain.origin.node + read_value(exec, row.data()), ", is ",
       std::isnan(value) ? "NaN" : concat(value),
       ", but weights that steer a draw must be finite and not negative");
}

template <class Exec>
WeightSummary check_weights(const Exec& exec, const EdgeOrder& plain,
                            const Weights<Exec>& weights) {
  const EdgeId edges = plain.csr.edges;
  const auto bad = find_first(
      "hopfuse::check_weights", exec, edges,
      KOKKOS_LAMBDA(EdgeId e) { return !((weights[e] >= 0) & (weights[e] <= DBL_MAX)); });
  if (bad) fail_weight(exec, plain, weights, *bad);
  WeightSummary summary;
  Kokkos::parallel_reduce(
      "hopfuse::count_weights", Range<Exec>(exec, 0, edges),
      KOKKOS_LAMBDA(EdgeId e, EdgeId & count) { count += static_cast<int>(weights[e] > 0); },
      summary.positive);
  if (summary.positive == 0) return summary;
  Kokkos::MinMaxScalar<double> span;
  Kokkos::parallel_reduce(
      "hopfuse::weight_range", Range<Exec>(exec, 0, edges),
      KOKKOS_LAMBDA(EdgeId e, Kokkos::MinMaxScalar<double> & seen) {
        seen.min_val = min(seen.min_val, weights[e] > 0 ? weights[e] : DBL_MAX);
        seen.max_val = max(seen.max_val, weights[e]);
      },
      Kokkos::MinMax<double>(span));
  // Room for 2^31 weights in a sum, and for 31 waits of up to 37 / weight in a draw.
  const int most = 990 - std::ilogb(span.max_val);
  const int least = -1010 - std::ilogb(span.min_val);
  require(least <= most, "the weights run from ", span.min_val, " to ", span.max_val,
          "; the limit is 600 orders of magnitude");
  summary.scale = std::ldexp(1.0, std::clamp(0, least, most));
  return summary;
}

template <class Exec>
void fill_tree(const Exec& exec, const EdgeOrder& order, const Arrangement<Exec>& edges,
               const Weights<Exec>& weights, double scale) {
  using Runs = EdgeRuns<Exec>;
  const Csr csr = order.csr;
  const WeightTree tree = order.weights;
  parallel_for(
      "hopfuse::place_weights", exec, csr.edges,
      KOKKOS_LAMBDA(EdgeId e) { tree.tier(0, 0)[e] = weights[edges.place(e)] * scale; });
  constexpr int step = WeightTree::tier_levels;
  for (int level = step; EdgeId{order.degrees.max_degree} >> level > 0; level += step) {
    // Each node is summed by the run that holds its last edge.
    parallel_for(
        "hopfuse::sum_weights", exec, Runs{csr}.count(), KOKKOS_LAMBDA(EdgeId run) {
          Runs{csr}.for_each(run, [&](NodeId row, EdgeId begin, EdgeId end) {
            const EdgeId first = csr.offset(row);
            for (auto i = static_cast<int>((begin - first) >> level); i < (end - first) >> level;
                 ++i) {
              tree.tier(level / step, first)[i] =
                  tree.sum(first, level - 1, 2 * i) + tree.sum(first, level - 1, 2 * i + 1);
            }
          });
        });
  }
}

template <class Exec, class T>
const T* rearranged(const Exec& exec, Indexes& indexes, const Array<EdgeId, Exec>& places,
                    const T* values) {
  if (values == nullptr) return nullptr;
  T* const moved = indexes.arrays.keep(allocate<T*>(exec, "edge index", places.size()));
  parallel_for(
      "hopfuse::move_edges", exec, static_cast<EdgeId>(places.size()),
      KOKKOS_LAMBDA(EdgeId e) { moved[e] = values[places(e)]; });
  return moved;
}

template <class Exec>
EdgeOrder arrange(const Exec& exec, Indexes& indexes, const EdgeOrder& plain,
                  const Arrangement<Exec>& edges) {
  if (edges.places.data() == nullptr && edges.offsets.data() == nullptr) return plain;
  EdgeOrder order{edges.csr, plain.degrees};
  order.csr.neighbors = rearranged(exec, indexes, edges.places, plain.csr.neighbors);
  order.times = rearranged(exec, indexes, edges.places, plain.times);
  order.ids = plain.ids != nullptr ? rearranged(exec, indexes, edges.places, plain.ids)
                                   : indexes.arrays.keep(edges.places);
  if (indexes.arrays.keep(edges.offsets) != nullptr) order.degrees = check_csr(exec, order.csr);
  return order;
}

}  // namespace

template <class Exec>
std::shared_ptr<const Indexes> build_indexes(const Exec& exec, const EdgeOrder& graph,
                                             const EdgeData<typename Exec::memory_space>& data,
                                             std::optional<IndexKind> only) {
  const auto has = [&](const char* name, EdgeId size, bool needed) {
    require(size > 0 || !needed || graph.csr.edges == 0, "the graph has no ", name);
    require(size == 0 || size == graph.csr.edges, "there are ", size, " ", name, ", but ",
            graph.csr.edges, " edges");
    return size == graph.csr.edges;
  };
  const bool has_weights = has("weights", data.weights.size(), only && only->by_weight);
  const bool has_times = has("times", data.times.size(), only && only->by_time);
  const auto indexes = std::make_shared<Indexes>();
  EdgeOrder plain = graph;
  if (has("edge ids", data.ids.size(), false)) plain.ids = indexes->arrays.keep(data.ids);
  if (has_times) plain.times = indexes->arrays.keep(data.times);
  indexes->orders[0][0] = plain;

  const bool by_weight = only ? only->by_weight : has_weights;
  const WeightSummary summary =
      by_weight ? check_weights(exec, plain, data.weights) : WeightSummary();
  for (const bool by_time : {false, true}) {
    if (only ? by_time != only->by_time : by_time && !has_times) continue;
    Arrangement<Exec> edges{plain.csr, {}, {}};
    if (by_time && !rows_are_sorted(exec, plain.csr, plain.times)) {
      edges.places = order_by_time(exec, plain.csr, plain.times);
    }
    auto& [unweighted, weighted] = indexes->orders[by_time];
    const bool has_zeros = by_weight && summary.positive < plain.csr.edges;
    if (!only || !has_zeros) unweighted = arrange(exec, *indexes, plain, edges);
    if (by_weight) {
      if (has_zeros) edges = without_zero_weights(exec, edges, data.weights, summary.positive);
      weighted = has_zeros ? arrange(exec, *indexes, plain, edges) : *unweighted;
      const EdgeId size = WeightTree::size_for(summary.positive);
      weighted->weights = {indexes->arrays.keep(allocate<double*>(exec, "weight index", size)),
                           WeightTree::room_for(summary.positive)};
      fill_tree(exec, *weighted, edges, data.weights, summary.scale);
    }
    exec.fence();
  }
  return indexes;
}

#define HOPFUSE_INSTANTIATE(Exec)                                                            \
  template std::shared_ptr<const Indexes> build_indexes(const Exec&, const EdgeOrder&,       \
                                                        const EdgeData<Exec::memory_space>&, \
                                                        std::optional<IndexKind>);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
