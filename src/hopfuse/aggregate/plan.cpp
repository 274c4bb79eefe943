#include "hopfuse/aggregate/plan.hpp"

#include <algorithm>
#include <cmath>

#include "hopfuse/aggregate/costs.hpp"
#include "hopfuse/aggregate/graph_model.hpp"
#include "hopfuse/aggregate/tuning.hpp"
#include "hopfuse/core/copy_matrix.hpp"

namespace hopfuse::detail {
namespace {

/// Past the limit on rows, and past any budget, yet far from overflow.
constexpr double too_many_rows = 1e11;

bool draws_nothing(const Call& call, int hops, bool saved) {
  for (int hop = 0; hop < hops; ++hop) {
    if (call.options.fanouts[hop] == 0) return true;
  }
  return call.edges.csr.edges == 0 && !saved;
}

/// Bit h of `cuts` starts a new stage after hop h. Empty if a stage's trees are too large to draw.
std::optional<Plan> cut_into_stages(const Job& job, unsigned cuts, std::int64_t roots) {
  const GraphModel model(job.call.edges.csr, job.call.edges.degrees, job.call.options.replace);
  const Csr& graph = job.call.edges.csr;
  Plan plan;
  auto max_rows = static_cast<double>(roots);
  double reached = max_rows;
  for (int hop = 0; hop < job.hops;) {
    Stage& stage = plan.stages[plan.stage_count++];
    stage.hops.first = hop;
    if (hop > 0 && !job.has_node_times()) {
      stage.all_nodes = reached >= tuning::picks_per_node_to_take_all * graph.rows;
      max_rows = stage.all_nodes ? graph.rows : std::fmin(max_rows, graph.rows);
      reached = stage.all_nodes ? graph.rows : model.distinct(reached);
    }
    stage.max_rows = static_cast<std::int64_t>(std::fmin(max_rows, too_many_rows));
    stage.expected_rows = reached;
    bool unbounded = false;
    int fanout = 0;
    do {
      fanout = job.effective_fanout(hop);
      unbounded = unbounded || fanout == all_neighbors;
      stage.hops.fanouts[stage.hops.depth++] = fanout;
      max_rows *= fanout == all_neighbors ? job.call.edges.degrees.max_degree : fanout;
      reached *= model.picks(stage.all_nodes && hop == stage.hops.first ? 0 : hop, fanout);
    } while (++hop < job.hops && (cuts >> (hop - 1) & 1U) == 0);
    stage.expected_leaves = reached;
    stage.expected_distinct_leaves = model.distinct(reached);
    stage.weighted = job.call.options.reduce == Reduce::mean && stage.hops.depth > 1;
    if (job.drawing == Drawing::saved) continue;

    const bool takes_all =
        unbounded || (!job.call.options.replace && fanout == job.call.edges.degrees.max_degree);
    const bool picks_become_rows = job.has_node_times() && hop < job.hops;
    if (picks_become_rows && stage.hops.depth > 1) return std::nullopt;
    stage.whole_rows = stage.hops.depth == 1 && (takes_all || picks_become_rows);
    if (stage.whole_rows) {
      stage.hops.fanouts[0] = static_cast<int>(
          std::fmin(std::ceil(reached / std::fmax(stage.expected_rows, 1)), max_fanout));
    } else if (unbounded || ForestLayout(stage.hops, 1, stage.weighted ? job.real_size : 0).bytes >
                                max_scratch_bytes) {
      return std::nullopt;
    }
  }
  return plan;
}

std::size_t bytes_of(const Job& job, const Plan& plan) {
  Arena arena;
  const Buffers measured(arena, job, plan);
  return arena.used();
}

bool must_store_lists(const Job& job, const Stage& stage) {
  return !stage.whole_rows && (job.drawing != Drawing::in_kernel ||
                               job.pass == Pass::ordered_scatter || job.pass == Pass::argmax);
}

/// Room for the padding between a buffer's arrays.
constexpr std::int64_t list_slack = 4096;

std::int64_t bytes_per_list(const Job& job, const Stage& stage) {
  const std::int64_t leaves = stage.hops.leaves();
  const std::int64_t inner = job.drawing == Drawing::in_kernel ? 0 : inner_nodes(stage.hops);
  std::int64_t bytes = (leaves + 1) * std::int64_t{sizeof(NodeId)};
  if (stage.weighted) bytes += (leaves + inner) * job.real_size;
  if (job.drawing == Drawing::ahead)
    bytes += (inner - 1) * std::int64_t{sizeof(NodeId) + sizeof(Time)};
  return bytes;
}

/// Narrows the passes until the buffers fit, if they can. Returns their size.
std::size_t fit_columns(const Job& job, Plan& plan, std::size_t budget) {
  for (int s = 0; s < plan.stage_count; ++s) {
    if (!must_store_lists(job, plan.stages[s])) continue;
    plan.list_bytes = max(plan.list_bytes, bytes_per_list(job, plan.stages[s]) + list_slack);
  }
  plan.pass_columns = min(job.width, tuning::max_pass_columns);
  for (;;) {
    plan.table_pitch = pitch_of(plan.pass_columns, job.real_size);
    const std::size_t bytes = bytes_of(job, plan);
    if (bytes <= budget || plan.pass_columns == 1) return bytes;
    // Powers of two keep every pass aligned.
    std::int64_t narrower = 1;
    while (narrower * 2 < plan.pass_columns) narrower *= 2;
    plan.pass_columns = narrower;
  }
}

/// Adds what only saves time, each if the budget has room for it.
void add_shortcuts(const Job& job, Plan& plan, std::size_t budget) {
  const auto try_out = [&](const auto& change) {
    Plan changed = plan;
    change(changed);
    const std::int64_t narrowest = min(plan.pass_columns, tuning::narrowest_copied_pass);
    if (fit_columns(job, changed, budget) <= budget && changed.pass_columns >= narrowest)
      plan = changed;
  };
  const LayoutCosts layout(job, plan);
  if (layout.copied < layout.in_place) try_out([](Plan& changed) { changed.copies_nodes = true; });
  if (job.pass != Pass::argmax &&
      is_worth_copying(job.machine, plan.stages[0].max_rows, job.width, job.root_stride)) {
    try_out([](Plan& changed) { changed.copies_roots = true; });
  }
  const bool has_long_row =
      job.call.edges.degrees.max_degree >= tuning::chunks_worth_cutting * job.shortest_chunk();
  if (!has_long_row || (job.pass != Pass::gather && job.pass != Pass::scatter)) return;
  for (int s = 0; s < plan.stage_count; ++s) {
    const Stage& stage = plan.stages[s];
    if (!stage.whole_rows || job.effective_fanout(stage.hops.first) != all_neighbors) continue;
    try_out([s](Plan& changed) { changed.stages[s].cuts_rows = true; });
  }
}

/// Spends what is left of the budget on stored lists.
void place_lists(const Job& job, Plan& plan, std::size_t spare) {
  const std::size_t most = job.machine.is_gpu ? tuning::gpu_list_bytes : tuning::cpu_list_bytes;
  const auto room = plan.list_bytes + static_cast<std::int64_t>(min(spare, most)) - list_slack;
  for (int s = 0; s < plan.stage_count; ++s) {
    Stage& stage = plan.stages[s];
    const bool reads_x = s + 1 == plan.stage_count && job.pass == Pass::gather;
    stage.tile_bytes =
        reads_x && job.reads_host_memory()
            ? 0
            : tile_bytes_for(job, stage,
                             plan.pass_columns * (reads_x ? job.scalar_size : job.real_size));
    const std::int64_t per_list = bytes_per_list(job, stage);
    const std::int64_t rows = min(stage.max_rows, room / per_list);
    if (!stage.whole_rows && rows * 2 < stage.max_rows) stage.tile_bytes = 0;
    if (must_store_lists(job, stage) || (stage.tile_bytes > 0 && !stage.whole_rows)) {
      stage.stored_rows = max<std::int64_t>(rows, 1);
      plan.list_bytes = max(plan.list_bytes, stage.stored_rows * per_list + list_slack / 2);
    }
  }
}

/// Where picks become rows, the worst case grows with the roots, so fewer go at a time.
std::optional<Plan> cut_into_batches(const Job& job, unsigned cuts, std::size_t budget) {
  for (std::int64_t roots = job.call.roots.size;; roots = ceil_div<std::int64_t>(roots, 2)) {
    std::optional<Plan> plan = cut_into_stages(job, cuts, roots);
    if (!plan || !job.has_node_times() || roots == 1) return plan;
    const std::size_t bytes = fit_columns(job, *plan, std::numeric_limits<std::size_t>::max());
    if (bytes <= min(budget / 2, tuning::batch_bytes)) return plan;
  }
}

}  // namespace

Drawing drawing_for(const Call& call, int hops, Pass pass) {
  if (pass != Pass::gather && call.samples) return Drawing::saved;
  const bool uniform = !call.options.weighted && !call.options.time.is_set();
  return uniform || draws_nothing(call, hops, false) ? Drawing::in_kernel : Drawing::ahead;
}

int Job::effective_fanout(int hop) const {
  const int fanout = call.options.fanouts[hop];
  if (drawing == Drawing::saved || call.options.replace) return fanout;
  const int most = most_picks(call.selection, call.edges.degrees, hop);
  return most <= max_fanout ? most : all_neighbors;
}

Plan make_plan(const Job& job, std::size_t budget) {
  const Sharing sharing = job.call.options.sharing;
  const bool nothing = draws_nothing(job.call, job.hops, job.drawing == Drawing::saved);
  std::optional<Plan> best;
  std::pair<int, double> best_rank;
  std::size_t least_bytes = std::numeric_limits<std::size_t>::max();
  const unsigned choices = job.drawing == Drawing::saved || nothing ? 1 : 1U << (job.hops - 1);
  for (unsigned cuts = 0; cuts < choices; ++cuts) {
    std::optional<Plan> plan;
    if (nothing) {
      // One hop of no picks still writes the zeros and checks the roots.
      plan.emplace().stage_count = 1;
      plan->stages[0].hops.depth = 1;
      plan->stages[0].max_rows = job.call.roots.size;
    } else if (plan = cut_into_batches(job, cuts, budget); !plan) {
      continue;
    }
    const std::size_t bytes = fit_columns(job, *plan, budget);
    least_bytes = min(least_bytes, bytes);
    if (bytes > budget || plan->stages[plan->stage_count - 1].max_rows > max_nodes) continue;
    const int preference = sharing == Sharing::never    ? plan->stage_count
                           : sharing == Sharing::always ? -plan->stage_count
                                                        : 0;
    const std::pair<int, double> rank{preference, cost_of(job, *plan)};
    if (!best || rank < best_rank) {
      best = plan;
      best_rank = rank;
    }
  }
  if (!best) {
    fail<OutOfMemory>("these fanouts need a workspace of at least ", least_bytes,
                      " bytes, but the budget is ", budget,
                      job.has_node_times() ? concat("; with times, a root may also reach at most ",
                                                    max_nodes, " nodes before the last hop")
                                           : "");
  }
  if (!nothing) add_shortcuts(job, *best, budget);
  place_lists(job, *best, budget - bytes_of(job, *best));
  return *best;
}

Buffers::Buffers(Arena& arena, const Job& job, const Plan& plan) {
  const auto take_table = [&](std::int64_t rows) {
    return arena.take<char>(rows * plan.table_pitch * job.real_size);
  };
  for (int s = 0; s < plan.stage_count; ++s) {
    const std::int64_t rows = plan.stages[s].max_rows;
    if (job.pass == Pass::argmax) winners[s] = arena.take<NodeId>(rows * plan.table_pitch);
    const Stage& stage = plan.stages[s];
    const bool below_last_cut = s > 0 && stage.hops.first + 1 == job.hops;
    if (job.has_node_times() && s + 1 < plan.stage_count) {
      counted[s] = CountedHop::take(arena, rows);
    } else if (job.by_time() && (stage.whole_rows || below_last_cut)) {
      counted[s].opened = arena.take<OpenRow>(rows);
    }
    if (stage.cuts_rows) chunks[s] = Chunks::take(arena);
    if (s > 0) frontiers[s] = Frontier(arena, job.call.edges.csr.rows, rows, job.has_node_times());
    if (s > 0 || plan.copies_roots) tables[s] = take_table(rows);
  }
  const auto cuts_rows = [](const Stage& stage) { return stage.cuts_rows; };
  if (std::any_of(plan.stages.begin(), plan.stages.end(), cuts_rows))
    partials = take_table(tuning::most_chunks);
  if (plan.copies_nodes) {
    node_copy = arena.take<char>(job.call.edges.csr.columns *
                                 pitch_of(plan.pass_columns, job.node_entry_size()) *
                                 job.node_entry_size());
  }
  if (plan.stage_count > 1) scan = take_scan_scratch(arena);
  if (job.drawing == Drawing::ahead) spill = arena.take<char>(spill_bytes(job.machine, job.call));
  lists = arena.take<char>(plan.list_bytes);
}

}  // namespace hopfuse::detail
