#pragma once
// Sources of pick lists that are already in memory, and the consumer that puts them there.

#include "hopfuse/core/team.hpp"
#include "hopfuse/sample/pick_list.hpp"
#include "hopfuse/sample/rows.hpp"
#include "hopfuse/sample/uniform.hpp"

namespace hopfuse::detail {

/// The part of a source that needs no scratch memory, since Source::list(row) reads in place.
template <class Source>
struct InMemory {
  struct Lists {
    const Source& source;
    std::int64_t first_row;
    int row_count;

    KOKKOS_FORCEINLINE_FUNCTION auto operator[](int row) const {
      return source.list(first_row + row);
    }
  };

  std::int64_t lay_out(int /*rows_per_team*/) const { return 0; }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION Lists open(const Team& /*team*/, char* /*scratch*/,
                                         std::int64_t first_row, int row_count) const {
    return {static_cast<const Source&>(*this), first_row, row_count};
  }
};

/// One hop whose lists are runs of graph.neighbors: each node's whole row, unless `opened` or
/// `starts` tell each row's run.
template <class Real>
struct WholeRowLists : InMemory<WholeRowLists<Real>> {
  Csr graph;
  Rows rows;
  const NodeId* slots;
  const OpenRow* opened = nullptr;
  const int* starts = nullptr;
  /// Null, or one for each of graph.neighbors.
  const Real* weights = nullptr;
  /// If set, a longer list is given as empty: its chunks stand for it.
  const int* longest = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION PickList<Real> list(std::int64_t row) const {
    const NodeId node = rows.node(row);
    if (node == no_node) return {nullptr, nullptr, nullptr, PickList<Real>::bad_root};
    const auto run = [&](EdgeId begin, EdgeId end) {
      if (longest != nullptr && end - begin > *longest) end = begin;
      return PickList<Real>{graph.neighbors + begin, weights != nullptr ? weights + begin : nullptr,
                            slots, static_cast<int>(end - begin)};
    };
    if (starts != nullptr) return run(starts[row], starts[row + 1]);
    if (opened != nullptr) return run(opened[row].first, opened[row].first + opened[row].size);
    return run(graph.offset(node), graph.offset(node + std::int64_t{1}));
  }
};

/// Lists in the workspace, `stride` apart, for the rows of one launch.
template <class Real>
struct StoredLists : InMemory<StoredLists<Real>> {
  Rows rows;
  NodeId* ids = nullptr;
  Real* weights = nullptr;
  int* sizes = nullptr;
  std::int64_t stride = 0;

  StoredLists() = default;
  StoredLists(Arena& arena, std::int64_t row_count, std::int64_t leaves, bool weighted)
      : ids(arena.take<NodeId>(row_count * leaves)),
        weights(weighted ? arena.take<Real>(row_count * leaves) : nullptr),
        sizes(arena.take<int>(row_count)),
        stride(leaves) {}

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t start(std::int64_t row) const {
    return (row - rows.first) * stride;
  }

  KOKKOS_FORCEINLINE_FUNCTION PickList<Real> list(std::int64_t row) const {
    return {ids + start(row), weights != nullptr ? weights + start(row) : nullptr, nullptr,
            sizes[row - rows.first]};
  }
};

/// Calls body(row, list, j) for j below `length` in each of the team's lists. On a GPU the lanes
/// run along the lists; a CPU thread stops at the end of each unless `past_end` is set.
template <class Team, class Lists, class Body>
KOKKOS_FORCEINLINE_FUNCTION void for_each_leaf(const Team& team, const Lists& lists, int length,
                                               bool past_end, const Body& body) {
  if (Team::is_solo || lists.row_count == 1) {
    for (int row = 0; row < lists.row_count; ++row) {
      const auto list = lists[row];
      team.for_each(past_end ? length : list.size,
                    [&](int j) { body(lists.first_row + row, list, j); });
    }
    return;
  }
  team.for_each(lists.row_count * length, [&](int lane) {
    const int row = small_quotient(lane, length);
    const int j = lane - row * length;
    const auto list = lists[row];
    if (past_end || j < list.size) body(lists.first_row + row, list, j);
  });
}

template <class Real>
struct StoreLists {
  StoredLists<Real> stored;
  /// Whether to fill each list's unused places with no_node.
  bool pad;

  template <class Team, class Lists>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Lists& lists) const {
    for_each_leaf(team, lists, static_cast<int>(stored.stride), pad,
                  [&](std::int64_t row, const PickList<Real>& list, int j) {
                    const std::int64_t place = stored.start(row) + j;
                    stored.ids[place] = j < list.size ? list.ids[j] : no_node;
                    if (stored.weights != nullptr && j < list.size) {
                      stored.weights[place] = list.weights[j];
                    }
                  });
    team.for_each(lists.row_count, [&](int row) {
      stored.sizes[lists.first_row + row - stored.rows.first] = lists[row].size;
    });
  }
};

}  // namespace hopfuse::detail
