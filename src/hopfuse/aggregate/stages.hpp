#pragma once

#include "hopfuse/aggregate/plan.hpp"
#include "hopfuse/sample/dispatch.hpp"

namespace hopfuse::detail {

template <class Exec>
Sampler<Exec> make_sampler(const Exec& exec, const Call& call) {
  return {exec, machine_of(exec), !is_host<Exec> && call.options.path == KernelPath::fastest,
          Rule{call.graph, call.options.seed, UniformDraw{call.options.replace}}};
}

/// A planned call with its workspace and its frontiers, which gives each stage's pick lists.
template <class Exec, class Real>
class Stages {
 public:
  /// Plans the first `hops` hops, and queues the kernels that find the frontiers.
  Stages(const Sampler<Exec>& sampler, Workspace<Exec>& workspace, const Call& call, int hops,
         Pass pass, std::int64_t width, int scalar_size);

  const Sampler<Exec>& sampler() const { return sampler_; }
  const Stage& operator[](int s) const { return plan_.stages[s]; }
  int last() const { return plan_.stage_count - 1; }
  std::int64_t pass_columns() const { return plan_.pass_columns; }
  Rows rows(int s) const;

  /// Whether the stage must divide by its number of leaves.
  bool averages(int s) const {
    return job_.call.options.reduce == Reduce::mean && !(*this)[s].weighted;
  }
  bool may_miss_leaves(int s) const {
    return job_.from_saved_samples || (s < last() && job_.call.degrees.empty_rows > 0);
  }

  MatrixRef<Real> table(int s, std::int64_t columns) const {
    return {static_cast<Real*>(buffers_.tables[s]), (*this)[s].max_rows, columns,
            plan_.table_pitch};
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

  /// Calls use(source) until the sources have covered the stage. The template arguments rule out
  /// kinds of source that the plan cannot have, so that their kernels are not compiled.
  template <bool may_draw, bool may_store, class Use>
  void for_each_source(int s, const Use& use) const {
    const Stage& stage = (*this)[s];
    if (stage.whole_rows) {
      use(WholeRowLists<Real>{sampler_.rule, rows(s), slots_below(s)});
    } else if (stage.stored_rows == 0) {
      if constexpr (may_draw) use(drawn(s, rows(s)));
    } else if constexpr (may_store) {
      for (std::int64_t first = 0; first < stage.max_rows; first += stage.stored_rows) {
        use(store(s, rows(s).part(first, stage.stored_rows)));
      }
    }
  }

 private:
  const NodeId* slots_below(int s) const;
  DrawnLists<Real> drawn(int s, const Rows& rows) const {
    return {sampler_.rule, rows, (*this)[s].hops, slots_below(s), (*this)[s].weighted, {}};
  }
  StoredLists<Real> store(int s, const Rows& rows) const;
  Buffers plan_and_reserve(Workspace<Exec>& workspace);
  void find_frontiers() const;
  template <class Consumer>
  void run_on_leaves(const char* label, int s, const NodeId* slots, const Consumer& consumer) const;

  const Sampler<Exec>& sampler_;
  Fault* fault_;
  Job job_;
  Plan plan_;
  Buffers buffers_;
};

}  // namespace hopfuse::detail
