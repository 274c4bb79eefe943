#pragma once
// Adding to rows of a table, and listing the rows that a step has used.

#include "hopfuse/core/entries.hpp"
#include "hopfuse/core/machine.hpp"
#include "hopfuse/nn/parameters.hpp"

namespace hopfuse::nn {

/// Adds row i of `from` to row rows[i] of `to`: on a GPU with atomics, and on a CPU in order, with
/// a thread for each run of columns.
struct AddRows {
  detail::MatrixRef<float> to;
  detail::MatrixRef<float> from;
  const NodeId* rows;
  std::int64_t columns_per_thread = 0;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i, std::int64_t c) const {
    Kokkos::atomic_add(to.row(rows[i]) + c, from.row(i)[c]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t thread) const {
    const std::int64_t end = detail::min((thread + 1) * columns_per_thread, from.columns);
    for (std::int64_t i = 0; i < from.rows; ++i) {
      float* const row = to.row(rows[i]);
      for (std::int64_t c = thread * columns_per_thread; c < end; ++c) row[c] += from.row(i)[c];
    }
  }

  template <class Exec>
  void run(const Exec& exec) {
    if constexpr (detail::is_host<Exec>) {
      const std::int64_t threads = detail::machine_of(exec).processors;
      columns_per_thread =
          detail::round_up<std::int64_t>(detail::ceil_div(from.columns, threads), 16);
      detail::parallel_for("hopfuse::add_rows", exec, threads, *this);
    } else {
      detail::for_each_entry("hopfuse::add_rows", exec, from.rows, from.columns, *this);
    }
  }
};

/// Appends the ids that are not yet in the list, in no fixed order. A row is in it if its stamp is
/// the list's, so no array as long as the table is ever cleared.
struct ListRows {
  const NodeId* ids;
  int* stamps;
  const int* stamp;
  RowList list;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i) const {
    const NodeId id = ids[i];
    if (id == no_node || stamps[id] == *stamp ||
        Kokkos::atomic_exchange(stamps + id, *stamp) == *stamp)
      return;
    list.rows[Kokkos::atomic_fetch_add(list.count, 1)] = id;
  }
};

struct StartList {
  int* stamp;
  int* count;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t /*item*/) const {
    *stamp = static_cast<int>(static_cast<unsigned>(*stamp) + 1);
    *count = 0;
  }
};

/// A list of a table's rows for each slot.
template <class Exec>
class UsedRows {
 public:
  UsedRows() = default;
  UsedRows(const Exec& exec, std::int64_t table_rows, std::int64_t most_ids, int slots)
      : capacity_(detail::min(table_rows, most_ids)),
        stamps_(detail::allocate<int*>(exec, "row stamps", table_rows + 1)),
        rows_(detail::allocate<NodeId*>(exec, "used rows", slots * capacity_)),
        counts_(detail::allocate<int*>(exec, "used rows", slots)) {
    Kokkos::deep_copy(exec, stamps_, 0);
  }

  RowList list(int slot) const {
    return {rows_.data() + slot * capacity_, counts_.data() + slot, capacity_};
  }

  void clear(const Exec& exec, int slot) const {
    detail::parallel_for("hopfuse::start_list", exec, 1,
                         StartList{stamps_.data(), list(slot).count});
  }

  template <class Ids>
  void add(const Exec& exec, int slot, const Ids& ids) const {
    detail::parallel_for("hopfuse::list_rows", exec, static_cast<std::int64_t>(ids.size()),
                         ListRows{ids.data(), stamps_.data() + 1, stamps_.data(), list(slot)});
  }

 private:
  std::int64_t capacity_ = 0;
  /// The current stamp, and then each row's.
  detail::Array<int, Exec> stamps_;
  detail::Array<NodeId, Exec> rows_;
  detail::Array<int, Exec> counts_;
};

}  // namespace hopfuse::nn
