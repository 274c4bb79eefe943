#include "hopfuse/io/raw_graph.hpp"

#include <algorithm>

#include "hopfuse/graph/from_edges.hpp"
#include "hopfuse/graph/group_by_key.hpp"

namespace hopfuse::detail {
namespace {

using Order = HostArray<EdgeId>;

template <class T>
void permute(HostArray<T>& values, const Order& order) {
  if (values.size() == 0) return;
  const auto moved = host_array<T>("edge data", size_of(order));
  // Plain pointers and runs keep the loop short enough for its cache misses to overlap.
  constexpr EdgeId run = 1 << 14;
  constexpr EdgeId ahead = 32;
  host_for("hopfuse::permute", ceil_div(size_of(order), run), [&](EdgeId index) {
    const T* const from = values.data();
    const EdgeId* const places = order.data();
    const EdgeId end = min((index + 1) * run, size_of(order));
    for (EdgeId e = index * run; e < end; ++e) {
      if (e + ahead < end) prefetch(from + places[e + ahead]);
      moved.data()[e] = from[places[e]];
    }
  });
  values = moved;
}

/// Makes edge e the one that was at order(e).
void permute_edge_data(RawGraph& raw, const Order& order) {
  permute(raw.weights, order);
  permute(raw.times, order);
  if (raw.edge_ids.size() == 0) {
    raw.edge_ids = order;
  } else {
    permute(raw.edge_ids, order);
  }
}

void permute_edges(RawGraph& raw, const Order& order) {
  permute(raw.sources, order);
  permute(raw.targets, order);
  permute_edge_data(raw, order);
}

/// The groups' offsets, and the edges in the order of their keys.
std::pair<HostArray<EdgeId>, Order> group_edges(const HostArray<NodeId>& keys,
                                                std::int64_t key_count) {
  const auto order = host_array<EdgeId>("edge order", size_of(keys));
  return {group_by_key(Host(), vector_ref<const NodeId>(keys), key_count, Position(), order.data()),
          order};
}

/// So that a converted file, when it is turned or undirected, gives what its input would.
void restore_input_order(RawGraph& raw) {
  const EdgeId edges = size_of(raw.edge_ids);
  const EdgeId* const ids = raw.edge_ids.data();
  const auto is_position = [&](EdgeId id) { return id >= 0 && id < min(edges, max_nodes); };
  if (edges == 0 || !std::all_of(ids, ids + edges, is_position)) return;
  const auto keys = host_array<NodeId>("edge ids", edges);
  std::copy_n(ids, edges, keys.data());
  permute_edges(raw, group_edges(keys, edges).second);
}

/// Puts the reverse of each edge that `lacks_reverse` right after it, with the same edge id.
template <class LacksReverse>
void add_reverses(RawGraph& raw, const LacksReverse& lacks_reverse, double weight_sign) {
  const EdgeId edges = size_of(raw.sources);
  const auto doubled = host_array<bool>("edge flags", edges);
  host_for("hopfuse::find_reverses", edges,
           [&](EdgeId e) { doubled(e) = raw.sources(e) != raw.targets(e) && lacks_reverse(e); });
  const EdgeId added = std::count(doubled.data(), doubled.data() + edges, true);
  if (added == 0) return;
  const auto order = host_array<EdgeId>("edge order", edges + added);
  for (EdgeId e = 0, place = 0; e < edges; ++e) {
    order(place++) = e;
    if (doubled(e)) order(place++) = e;
  }
  permute_edges(raw, order);
  host_for("hopfuse::turn_reverses", edges + added - 1, [&](EdgeId e) {
    if (order(e + 1) != order(e)) return;
    std::swap(raw.sources(e + 1), raw.targets(e + 1));
    if (raw.weights.size() > 0) raw.weights(e + 1) *= weight_sign;
  });
}

void make_undirected(RawGraph& raw) {
  const auto key = [&](NodeId node, EdgeId e) {
    return std::pair(node, raw.times.size() > 0 ? raw.times(e) : 0);
  };
  const auto rows =
      host_array<std::pair<NodeId, std::int64_t>>("sorted rows", size_of(raw.sources));
  const auto offsets = group_by_key(
      Host(), vector_ref<const NodeId>(raw.targets), raw.rows,
      [&](EdgeId e) { return key(raw.sources(e), e); }, rows.data());
  const auto row = [&](std::int64_t v) { return rows.data() + offsets(v); };
  host_for("hopfuse::sort_rows", raw.rows, [&](std::int64_t v) { std::sort(row(v), row(v + 1)); });
  add_reverses(
      raw,
      [&](EdgeId e) {
        const std::int64_t source = raw.sources(e);
        return !std::binary_search(row(source), row(source + 1), key(raw.targets(e), e));
      },
      1);
}

void reshape(RawGraph& raw, bool reverse, bool undirected) {
  if (raw.offsets.size() > 0) raw.targets = expand_offsets(raw.offsets, raw.sources, raw.columns);
  raw.offsets = {};
  require(raw.rows == raw.columns || (!undirected && raw.mirror == RawGraph::Mirror::none),
          "the matrix is ", raw.rows, " x ", raw.columns,
          ", but only a square one can be symmetric or --undirected");
  restore_input_order(raw);
  if (raw.mirror != RawGraph::Mirror::none) {
    add_reverses(
        raw, [](EdgeId) { return true; }, raw.mirror == RawGraph::Mirror::skew ? -1 : 1);
  }
  if (reverse) {
    std::swap(raw.sources, raw.targets);
    std::swap(raw.rows, raw.columns);
  }
  if (undirected) make_undirected(raw);
}

/// Each array is freed as soon as it has served, which sets the peak memory of reading.
void group_into_rows(RawGraph& raw, bool keep_order) {
  const auto targets = vector_ref<const NodeId>(raw.targets);
  require_ids_below(Host(), "targets", targets, static_cast<NodeId>(raw.rows));
  if (!keep_order) {
    const auto grouped = host_array<NodeId>("neighbors", targets.size);
    const NodeId* const sources = raw.sources.data();
    raw.offsets = group_by_key(
        Host(), targets, raw.rows, [=](EdgeId e) { return sources[e]; }, grouped.data());
    raw.sources = grouped;
    raw.targets = {};
    return;
  }
  const auto [offsets, order] = group_edges(raw.targets, raw.rows);
  raw.offsets = offsets;
  raw.targets = {};
  if (std::is_sorted(order.data(), order.data() + order.size())) return;
  permute(raw.sources, order);
  permute_edge_data(raw, order);
}

}  // namespace

HostArray<NodeId> expand_offsets(const HostArray<EdgeId>& offsets, const HostArray<NodeId>& entries,
                                 std::int64_t columns) {
  return edge_targets(Host(), Graph<Kokkos::HostSpace>(Host(), offsets, entries, columns).csr());
}

std::int64_t past_largest(const HostArray<NodeId>& ids) {
  NodeId largest = no_node;
  for (const NodeId* id = ids.data(); id != ids.data() + ids.size(); ++id)
    largest = max(largest, *id);
  return largest + std::int64_t{1};
}

Parts parts_to_read(const ReadOptions& options) {
  Parts parts = options.parts;
  parts.times = parts.times || options.undirected;
  parts.edge_ids = parts.edge_ids || options.undirected || options.reverse;
  return parts;
}

Dataset<Kokkos::HostSpace> assemble(RawGraph& raw, const ReadOptions& options) {
  const bool undirected = raw.undirected || options.undirected;
  if (undirected || options.reverse || raw.mirror != RawGraph::Mirror::none) {
    reshape(raw, options.reverse, undirected);
  }
  if (!options.parts.times) raw.times = {};
  if (!options.parts.edge_ids) raw.edge_ids = {};
  if (raw.offsets.size() == 0) {
    group_into_rows(raw, options.parts.edge_ids || raw.weights.size() + raw.times.size() > 0);
  }
  Dataset<Kokkos::HostSpace> data;
  data.graph =
      Graph<Kokkos::HostSpace>(Host(), raw.offsets, raw.sources, raw.columns).at(raw.origin);
  data.weights = raw.weights;
  data.times = raw.times;
  data.time_scale = raw.time_scale;
  data.dated = raw.dated;
  if (options.parts.edge_ids) data.edge_ids = raw.edge_ids;
  if (options.parts.names) data.node_names = std::move(raw.names);
  return data;
}

}  // namespace hopfuse::detail
