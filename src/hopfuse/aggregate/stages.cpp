#include "hopfuse/aggregate/stages.hpp"

#include "hopfuse/aggregate/saved_lists.hpp"

namespace hopfuse::detail {
namespace {

constexpr std::size_t deterministic_budget = std::size_t{4} << 30;

template <class Exec>
void clear_marks(const Exec& exec, NodeId* marks, NodeId count) {
  parallel_for(
      "hopfuse::clear_frontier", exec, count, KOKKOS_LAMBDA(std::int64_t i) { marks[i] = 0; });
}

}  // namespace

template <class Exec, class Real>
Stages<Exec, Real>::Stages(const Sampler<Exec>& sampler, Workspace<Exec>& workspace,
                           const Call& call, int hops, Pass pass, std::int64_t width,
                           int scalar_size)
    : sampler_(sampler),
      fault_(workspace.fault()),
      job_{call,
           hops,
           pass,
           pass != Pass::gather && call.samples.has_value(),
           width,
           scalar_size,
           sizeof(Real),
           sampler.machine,
           sampler.warp_level},
      buffers_(plan_and_reserve(workspace)) {
  find_frontiers();
}

template <class Exec, class Real>
Buffers Stages<Exec, Real>::plan_and_reserve(Workspace<Exec>& workspace) {
  const auto within = [&](std::size_t budget) {
    plan_ = make_plan(job_, budget);
    return workspace.carve([&](Arena& arena) { return Buffers(arena, job_, plan_); });
  };
  const AggregateOptions& options = job_.call.options;
  if (options.workspace_budget) return within(*options.workspace_budget);
  if (options.deterministic) return within(deterministic_budget);
  try {
    return within(workspace.default_budget());
  } catch (const OutOfMemory&) {
    return within(workspace.measure_default_budget());
  }
}

template <class Exec, class Real>
Rows Stages<Exec, Real>::rows(int s) const {
  const NodeId nodes = job_.call.graph.rows;
  if (s == 0) return rows_of(job_.call.roots, nodes, fault_);
  const Frontier& frontier = buffers_.frontiers[s];
  return rows_of({frontier.nodes, (*this)[s].max_rows}, nodes, nullptr, frontier.count);
}

template <class Exec, class Real>
const NodeId* Stages<Exec, Real>::slots_below(int s) const {
  // When every node has a row of the table, its number is its id.
  if (s == last() || ((*this)[s + 1].all_nodes && !may_miss_leaves(s))) return nullptr;
  return buffers_.frontiers[s + 1].slots;
}

template <class Exec, class Real>
StoredLists<Real> Stages<Exec, Real>::store(int s, const Rows& rows) const {
  const Stage& stage = (*this)[s];
  Arena arena(buffers_.lists);
  StoredLists<Real> stored(arena, rows.length, stage.hops.leaves(), stage.weighted);
  stored.rows = rows;
  if (job_.from_saved_samples) {
    const std::int64_t shares = stage.weighted ? inner_nodes(stage.hops) : 0;
    LoadSavedLists<Exec, Real>{
        (*job_.call.samples)[job_.hops - 1],
        job_.call.graph.columns,
        stage.hops,
        stored,
        {arena.take<Real>(rows.length * shares), rows.length, shares, shares}}
        .run(sampler_.exec);
  } else {
    const bool pad = sampler_.warp_level && job_.pass == Pass::ordered_scatter;
    sampler_.run("hopfuse::store_lists", drawn(s, rows), shape(s, rows),
                 StoreLists<Real>{stored, pad});
  }
  return stored;
}

template <class Exec, class Real>
template <class Consumer>
void Stages<Exec, Real>::run_on_leaves(const char* label, int s, const NodeId* slots,
                                       const Consumer& consumer) const {
  const Rows all = rows(s);
  LaunchShape launch = shape(s, all);
  if (!(*this)[s].whole_rows) {
    const DrawnLists<float> lists{sampler_.rule, all, (*this)[s].hops, slots, false, {}};
    return sampler_.run(label, lists, launch, consumer);
  }
  // Whole rows have no common length along which a GPU team could lay several.
  if (!is_host<Exec>) launch = share_rows(sampler_.machine, expected_rows(s, all), 1);
  sampler_.run(label, WholeRowLists<float>{sampler_.rule, all, slots}, launch, consumer);
}

template <class Exec, class Real>
void Stages<Exec, Real>::find_frontiers() const {
  for (int s = 1; s <= last(); ++s) {
    const Frontier& frontier = buffers_.frontiers[s];
    if (!(*this)[s].all_nodes) {
      clear_marks(sampler_.exec, frontier.slots, job_.call.graph.rows);
      const auto longest = static_cast<int>((*this)[s - 1].hops.leaves());
      run_on_leaves("hopfuse::mark_frontier", s - 1, nullptr, MarkLeaves{frontier.slots, longest});
    }
    NumberFrontier<Exec>::run(sampler_.exec, sampler_.rule, frontier, (*this)[s].all_nodes);
  }
  if (job_.call.degrees.empty_rows == 0) return;
  // Numbering dropped the nodes without edges. Further up, a node's edges may all lead to those.
  for (int s = last(); s > 0; --s) {
    if ((*this)[s].hops.first + 1 == job_.hops) continue;
    run_on_leaves("hopfuse::drop_empty_rows", s, slots_below(s),
                  DropEmptyRows{buffers_.frontiers[s]});
  }
}

#define HOPFUSE_INSTANTIATE(Exec)     \
  template class Stages<Exec, float>; \
  template class Stages<Exec, double>;
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
