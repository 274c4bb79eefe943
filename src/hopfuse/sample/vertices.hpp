#pragma once
// Numbering a block's vertices. The items are its destinations and then its picks. A table finds
// the first item of each vertex, whatever the order in which threads arrive: a hash table, or where
// that pays one with a place for each node.

#include "hopfuse/core/random.hpp"
#include "hopfuse/core/scan.hpp"
#include "hopfuse/sample/rows.hpp"

namespace hopfuse::detail {

struct Vertices {
  /// A node above an item, so that the least entry of a node is its first.
  using Entry = unsigned long long;
  static constexpr Entry vacant = ~Entry{0};

  TimedRows destinations;
  /// What a destination without a time is given.
  Time open_time;
  const NodeId* picked_nodes;
  /// Null unless vertices have times.
  const Time* picked_times;
  /// One of the two is null.
  Entry* table;
  int* first_of_node;
  /// For each pick that is a first item, its vertex.
  NodeId* numbers;

  NodeId* indices;
  NodeId* nodes;
  Time* node_times;
  /// As Block's. The number of edges is there already.
  int* counts;

  KOKKOS_FORCEINLINE_FUNCTION static std::int64_t table_size(std::int64_t items) {
    return min<std::int64_t>(2 * items + 1, UINT32_MAX);
  }
  KOKKOS_FORCEINLINE_FUNCTION int picks() const { return counts[2]; }
  KOKKOS_FORCEINLINE_FUNCTION NodeId node(int item) const {
    return item < counts[0] ? nodes[item] : picked_nodes[item - counts[0]];
  }
};

/// Leaves some item of each node that occurs in its place, so the table needs no clearing.
struct ClaimNodes : Vertices {
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const { return destinations.end() + picks(); }

  // Backwards, so that a CPU thread leaves its first.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t from_end) const {
    const auto item = static_cast<int>(size() - 1 - from_end);
    const auto first_pick = static_cast<int>(destinations.end());
    if (item == 0) counts[0] = first_pick;
    const NodeId node =
        item < first_pick ? nodes[item] = destinations.node(item) : picked_nodes[item - first_pick];
    if (node != no_node) first_of_node[node] = item;
  }
};

struct SettleNodes : Vertices {
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const { return counts[0] + picks(); }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const {
    const auto item = static_cast<int>(index);
    const NodeId own = node(item);
    if (own != no_node && item < first_of_node[own])
      Kokkos::atomic_fetch_min(first_of_node + own, item);
  }
};

/// Empties the table, and copies the destinations.
struct StartVertices : Vertices {
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const {
    return table_size(destinations.end() + picks());
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i) const {
    table[i] = vacant;
    if (i == 0) counts[0] = static_cast<int>(destinations.end());
    if (i >= destinations.end()) return;
    nodes[i] = destinations.node(i);
    if (picked_times != nullptr) {
      node_times[i] = destinations.has_time(i) ? destinations.times[i] : open_time;
    }
  }
};

/// Leaves each pick's place in the table in `indices`.
struct InsertItems : Vertices {
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const { return counts[0] + picks(); }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t index) const {
    const auto item = static_cast<int>(index);
    const auto places = static_cast<std::uint32_t>(table_size(size()));
#ifndef __CUDA_ARCH__
    constexpr int ahead = 16;
    if (index + ahead < size()) prefetch(table + home(item + ahead, places));
#endif
    const NodeId own = node(item);
    if (own == no_node || item < destinations.untimed) return;
    const Entry entry = static_cast<Entry>(own) << 32 | static_cast<Entry>(item);
    std::uint32_t place = home(item, places);
    for (;; place = place + 1 == places ? 0 : place + 1) {
      const Entry seen = Kokkos::atomic_compare_exchange(table + place, Entry{vacant}, entry);
      if (seen == vacant) break;
      if (seen >> 32 != entry >> 32 || time(static_cast<int>(seen)) != time(item)) continue;
      if (entry < seen) Kokkos::atomic_fetch_min(table + place, entry);
      break;
    }
    if (item >= counts[0]) indices[item - counts[0]] = static_cast<NodeId>(place);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Time time(int item) const {
    if (picked_times == nullptr) return 0;
    return item < counts[0] ? node_times[item] : picked_times[item - counts[0]];
  }
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t home(int item, std::uint32_t places) const {
    const std::uint64_t salt = picked_times != nullptr ? RandomStream(time(item)).bits(0) : 0;
    const std::uint64_t once = (salt + node(item)) * 0x9E3779B97F4A7C15ULL;
    const std::uint64_t hash = (once ^ once >> 32) * 0xBF58476D1CE4E5B9ULL;
    return static_cast<std::uint32_t>((hash >> 32) * places >> 32);
  }
};

/// A scan over the picks, which leaves each one's first item in `indices`.
struct NumberFirstPicks : Vertices {
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const { return picks(); }

  KOKKOS_FORCEINLINE_FUNCTION int count(std::int64_t pick) const {
    indices[pick] = table == nullptr
                        ? first_of_node[picked_nodes[pick]]
                        : static_cast<NodeId>(table[static_cast<std::uint32_t>(indices[pick])]);
    return counted(pick);
  }
  KOKKOS_FORCEINLINE_FUNCTION int counted(std::int64_t pick) const {
    return static_cast<int>(indices[pick] == counts[0] + pick);
  }
  KOKKOS_FORCEINLINE_FUNCTION void place(std::int64_t pick, int before, int is_first) const {
    if (is_first == 0) return;
    const int vertex = numbers[pick] = counts[0] + before;
    nodes[vertex] = picked_nodes[pick];
    if (picked_times != nullptr) node_times[vertex] = picked_times[pick];
  }
  KOKKOS_FORCEINLINE_FUNCTION void finish(std::int64_t total) const {
    counts[1] = counts[0] + static_cast<int>(total);
  }
};

struct RenamePicks : Vertices {
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const { return picks(); }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t pick) const {
    const int first = indices[pick];
    if (first >= counts[0]) indices[pick] = numbers[first - counts[0]];
  }
};

template <class Exec>
void number_vertices(const Launcher<Exec>& launcher, const Vertices& vertices,
                     std::int64_t most_picks, std::int64_t* scan_scratch) {
  const std::int64_t items = vertices.destinations.length + most_picks;
  const NumberFirstPicks firsts{vertices};
  const auto run = [&](const auto& start, const auto& insert) {
    launcher.in_turn("hopfuse::number_vertices", launcher.teams_for(items), start, insert,
                     SumSegments<NumberFirstPicks>{firsts, scan_scratch},
                     PlaceItems<NumberFirstPicks>{firsts, scan_scratch},
                     EachItem<RenamePicks>{{vertices}});
  };
  if (vertices.table == nullptr) {
    run(EachItem<ClaimNodes>{{vertices}}, EachItem<SettleNodes>{{vertices}});
  } else {
    run(EachItem<StartVertices>{{vertices}}, EachItem<InsertItems>{{vertices}});
  }
}

}  // namespace hopfuse::detail
