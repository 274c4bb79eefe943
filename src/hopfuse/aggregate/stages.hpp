#pragma once

#include "hopfuse/aggregate/plan.hpp"

namespace hopfuse::detail {

/// The roots and columns that the stages work on at one time.
struct Piece {
  std::int64_t first_root;
  std::int64_t roots;
  std::int64_t first_column;
  std::int64_t columns;

  template <class T>
  MatrixRef<T> of_nodes(const MatrixRef<T>& matrix) const {
    return matrix.column_block(first_column, columns);
  }
  template <class T>
  MatrixRef<T> of_roots(const MatrixRef<T>& matrix) const {
    return of_nodes(matrix).row_block(first_root, roots);
  }
};

/// A planned call with its workspace and its frontiers, which gives each stage's pick lists.
template <class Exec, class Real>
class Stages {
 public:
  /// Plans the first `hops` hops.
  Stages(Sampler<Exec>& sampler, const Call& call, int hops, Pass pass, const Operands& operands);

  /// Calls use(piece), with the kernels that find that piece's frontiers queued.
  template <class Use>
  void for_each_piece(const Use& use) {
    for (std::int64_t root = 0; root < job_.call.roots.size; root += plan_.stages[0].max_rows) {
      roots_ = sampler_.roots(root, plan_.stages[0].max_rows);
      find_frontiers();
      for (std::int64_t column = 0; column < job_.width; column += plan_.pass_columns) {
        use(Piece{root, roots_.length, column, min(plan_.pass_columns, job_.width - column)});
      }
    }
  }

  const Sampler<Exec>& sampler() const { return sampler_; }
  const Stage& operator[](int s) const { return plan_.stages[s]; }
  int last() const { return plan_.stage_count - 1; }
  TimedRows rows(int s) const;

  /// Whether the stage must divide by its number of leaves.
  bool averages(int s) const {
    return job_.call.options.reduce == Reduce::mean && !(*this)[s].weighted;
  }
  bool may_miss_leaves(int s) const {
    return job_.drawing == Drawing::saved || (s < last() && rows_may_be_empty());
  }

  MatrixRef<Real> table(int s, std::int64_t columns) const {
    return {static_cast<Real*>(buffers_.tables[s]), (*this)[s].max_rows, columns,
            plan_.table_pitch};
  }
  /// Without rows unless the plan works on that copy.
  MatrixRef<Real> root_copy(const Piece& piece) const {
    return table(0, piece.columns).row_block(0, plan_.copies_roots ? piece.roots : 0);
  }
  template <class T>
  MatrixRef<T> node_copy(const Piece& piece) const {
    return {static_cast<T*>(buffers_.node_copy),
            plan_.copies_nodes ? job_.call.edges.csr.columns : 0, piece.columns,
            row_pitch<T>(plan_.pass_columns)};
  }
  MatrixRef<NodeId> winners(int s, std::int64_t columns) const {
    return {buffers_.winners[s], (*this)[s].max_rows, columns, plan_.table_pitch};
  }

  /// The rows that a launch over `rows` of stage s is likely to have.
  std::int64_t expected_rows(int s, const Rows& rows) const {
    if (rows.count == nullptr) return rows.length;
    return min(rows.length, static_cast<std::int64_t>((*this)[s].expected_rows * 1.25) + 4096);
  }
  LaunchShape shape(int s, const Rows& rows) const {
    return share_lists(sampler_.machine, expected_rows(s, rows), (*this)[s].hops.leaves());
  }

  /// Calls use(source) until the sources have covered the stage. A pass that always stores its
  /// lists says so, and then no kernel that draws is compiled for it.
  template <bool may_draw, class Use>
  void for_each_source(int s, const Use& use) const {
    const Stage& stage = (*this)[s];
    if (stage.whole_rows) {
      use(whole_rows(s, slots_below(s)));
    } else if (stage.stored_rows == 0) {
      if constexpr (may_draw) use(drawn(s, rows(s)));
    } else {
      for_each_stored(s, slots_below(s), use);
    }
  }

  /// For a stage that cuts rows, which for_each_source gives as empty.
  struct Chunked {
    Chunks chunks;
    WholeRowLists<Real> lists;
    /// Describes those lists.
    Stage stage;
    /// A row for each chunk.
    MatrixRef<Real> partials;
  };
  Chunked chunked(int s, std::int64_t columns) const;

 private:
  bool rows_may_be_empty() const {
    return job_.call.edges.degrees.empty_rows > 0 || job_.by_time();
  }
  const NodeId* slots_below(int s) const;
  template <class T = Real>
  WholeRowLists<T> uncut_rows(int s, const NodeId* slots) const;
  WholeRowLists<Real> whole_rows(int s, const NodeId* slots) const;
  DrawnLists<Real> drawn(int s, const Rows& rows) const {
    return {sampler_.rule.uniform, rows, (*this)[s].hops, slots_below(s), (*this)[s].weighted, {}};
  }
  template <class Use>
  void for_each_stored(int s, const NodeId* slots, const Use& use) const {
    const TimedRows all = rows(s);
    for (std::int64_t first = 0; first < all.length; first += (*this)[s].stored_rows) {
      use(store(s, all.part(first, (*this)[s].stored_rows), slots));
    }
  }
  StoredLists<Real> store(int s, const TimedRows& rows, const NodeId* slots) const;
  Buffers plan_and_reserve(Workspace<Exec>& workspace);
  void find_frontier_below(int s) const;
  void cut_long_rows(int s) const;
  void drop_empty_rows(int s) const;
  void find_frontiers() const;
  template <class Consumer>
  void run_on_chunks(const char* label, int s, const NodeId* slots, const Consumer& consumer) const;
  template <class Consumer>
  void run_on_leaves(const char* label, int s, const NodeId* slots, bool whole,
                     const Consumer& consumer) const;

  const Sampler<Exec>& sampler_;
  Job job_;
  Plan plan_;
  Buffers buffers_;
  TimedRows roots_;
};

}  // namespace hopfuse::detail
