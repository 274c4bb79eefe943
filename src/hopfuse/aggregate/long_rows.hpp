#pragma once
// A whole row of many thousands of edges would hold up its one team. It is cut into chunks, which
// are reduced like rows and then joined in order. Which rows are cut is decided on the device, and
// depends on the call alone.

#include "hopfuse/aggregate/reduction.hpp"
#include "hopfuse/aggregate/tuning.hpp"
#include "hopfuse/core/launcher.hpp"
#include "hopfuse/sample/frontier.hpp"

namespace hopfuse::detail {

struct Chunks {
  struct Totals {
    unsigned long long long_edges;
    int count;
    /// Longer rows are cut.
    int longest;
    /// Stands for every chunk's node.
    NodeId zero;
  };
  struct Chunk {
    std::int64_t row;
    /// The row's chunks.
    int first;
    int count;
    /// Its leaves that are not left out, and in the first chunk also those of the whole row.
    int present;
    int present_in_row;
  };

  Totals* totals = nullptr;
  Chunk* chunks = nullptr;
  OpenRow* runs = nullptr;

  static Chunks take(Arena& arena) {
    return {arena.take<Totals>(1), arena.take<Chunk>(tuning::most_chunks),
            arena.take<OpenRow>(tuning::most_chunks)};
  }

  /// The chunks of `whole` as lists of their own.
  template <class Real>
  WholeRowLists<Real> lists(const WholeRowLists<Real>& whole) const {
    return {{},
            whole.graph,
            Rows({&totals->zero, tuning::most_chunks, 0}, 1, &totals->count),
            whole.slots,
            runs};
  }
};

struct StartChunks : Chunks {
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const { return 1; }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t /*item*/) const { *totals = {}; }
};

struct WeighLongRows : Chunks {
  WholeRowLists<float> whole;
  int shortest_chunk;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const { return whole.rows.end(); }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row) const {
    const int edges = whole.list(row).size;
    if (edges > shortest_chunk)
      Kokkos::atomic_add(&totals->long_edges, static_cast<unsigned long long>(edges));
  }
};

struct CutLongRows : WeighLongRows {
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t row) const {
    // A row that is cut has fewer than twice its share of chunks, so there is room for all.
    const auto share =
        static_cast<std::int64_t>(totals->long_edges / (tuning::most_chunks / 2)) + 1;
    const std::int64_t longest =
        min(max<std::int64_t>(share, shortest_chunk), std::int64_t{max_nodes});
    if (row == 0) totals->longest = static_cast<int>(longest);
    const PickList<float> list = whole.list(row);
    if (list.size <= longest) return;
    const auto count = static_cast<int>(ceil_div<std::int64_t>(list.size, longest));
    const int first = Kokkos::atomic_fetch_add(&totals->count, count);
    for (int c = 0; c < count; ++c) {
      const auto edges = static_cast<int>(min(longest, list.size - c * longest));
      runs[first + c].first = list.ids - whole.graph.neighbors + c * longest;
      runs[first + c].size = edges;
      chunks[first + c] = {row, first, count, edges, list.size};
    }
  }
};

/// Consumes the chunks' lists.
struct DiscountMissingLeaves : Chunks {
  template <class Team, class Lists>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const Lists& lists) const {
    for (int i = 0; i < lists.row_count; ++i) {
      const auto list = lists[i];
      const auto missing = static_cast<int>(
          team.sum(list.size, [&](int j) { return list.id(j) == no_node ? 1 : 0; }));
      team.for_each(1, [&](int /*lane*/) {
        Chunk& chunk = chunks[lists.first_row + i];
        chunk.present -= missing;
        Kokkos::atomic_add(&chunks[chunk.first].present_in_row, -missing);
      });
    }
  }
};

/// Follows DropEmptyRows, to which a row that was cut looks empty.
struct RestoreLongRows : Chunks {
  Frontier frontier;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const { return totals->count; }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t c) const {
    const Chunk chunk = chunks[c];
    if (chunk.first == c)
      frontier.set_row(static_cast<NodeId>(chunk.row), chunk.present_in_row > 0);
  }
};

/// From a row of `partials` for each chunk to the rows that were cut.
template <class Real>
struct JoinChunks : Chunks {
  MatrixRef<const Real> partials;
  MatrixRef<Real> to;
  bool take_max;
  bool average;

  /// An item is one column of a chunk, and only a row's first chunk has work.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const { return totals->count * to.columns; }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t item) const {
    const Chunk chunk = chunks[item / to.columns];
    if (chunk.first != item / to.columns) return;
    const std::int64_t column = item % to.columns;
    const Real total = take_max ? join<MaxOf>(chunk, column) : join<SumOf>(chunk, column);
    to(chunk.row, column) = Finish<Real>({}, chunk.present_in_row, average)(total);
  }

 private:
  template <class Op>
  KOKKOS_FORCEINLINE_FUNCTION Real join(const Chunk& chunk, std::int64_t column) const {
    constexpr int batch = 16;
    const Real identity = Op::template identity<Real>();
    const int end = chunk.first + chunk.count;
    Real total = identity;
    for (int first = chunk.first; first < end; first += batch) {
      Real run = identity;
      HOPFUSE_UNROLL
      for (int b = 0; b < batch; ++b) {
        const int c = min(first + b, end - 1);
        const Real value = partials(c, column);
        run = Op::add(run, (first + b < end) & (chunks[c].present > 0) ? value : identity);
      }
      total = Op::add(total, run);
    }
    return total;
  }
};

/// The transpose of JoinChunks, for sums and means.
template <class Real>
struct SpreadOverChunks : Chunks {
  MatrixRef<const Real> from;
  MatrixRef<Real> partials;
  bool average;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const { return totals->count * from.columns; }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t c = item / from.columns;
    const std::int64_t column = item % from.columns;
    const Finish<Real> finish({}, chunks[chunks[c].first].present_in_row, average);
    partials(c, column) = finish(from(chunks[c].row, column));
  }
};

}  // namespace hopfuse::detail
