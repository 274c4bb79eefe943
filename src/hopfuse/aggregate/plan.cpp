#include "hopfuse/aggregate/plan.hpp"

#include <cmath>

#include "hopfuse/aggregate/tuning.hpp"
#include "hopfuse/core/features.hpp"

namespace hopfuse::detail {
namespace {

/// Estimates from the degrees alone, as if a node were picked in proportion to its degree.
class GraphModel {
 public:
  explicit GraphModel(const Call& call)
      : nodes_(max<double>(call.graph.columns, 1)),
        mean_degree_(static_cast<double>(call.graph.edges) / max<double>(call.graph.rows, 1)),
        neighbor_degree_(call.degrees.sum_of_squares /
                         max(static_cast<double>(call.graph.edges), 1.0)),
        replace_(call.options.replace) {}

  double picks(int hop, int fanout) const {
    const double degree = hop == 0 ? mean_degree_ : neighbor_degree_;
    if (fanout == all_neighbors) return degree;
    if (replace_) return fanout;
    // Where degrees are skewed, many rows are shorter than the fanout even if their mean is not.
    const bool skewed = neighbor_degree_ > 2 * mean_degree_;
    return skewed ? fanout * degree / (fanout + degree) : std::fmin(fanout, degree);
  }

  /// How many different nodes that many picks reach.
  double distinct(double picks) const {
    const double popular =
        nodes_ * std::fmax(mean_degree_, 1e-9) / std::fmax(neighbor_degree_, 1e-9);
    return std::fmin(popular * std::log1p(picks / popular), nodes_ * -std::expm1(-picks / nodes_));
  }

 private:
  double nodes_;
  double mean_degree_;
  double neighbor_degree_;
  bool replace_;
};

/// No more than a row can give. all_neighbors remains only where no fanout can stand for it.
int effective_fanout(const Job& job, int hop) {
  const int fanout = job.call.options.fanouts[hop];
  const int longest = job.call.degrees.max_degree;
  if (job.from_saved_samples || job.call.options.replace) return fanout;
  if (fanout == all_neighbors) return longest <= max_fanout ? longest : all_neighbors;
  return min(fanout, longest);
}

bool draws_nothing(const Job& job) {
  for (int hop = 0; hop < job.hops; ++hop) {
    if (job.call.options.fanouts[hop] == 0) return true;
  }
  return job.call.graph.edges == 0 && !job.from_saved_samples;
}

/// Bit h of `cuts` starts a new stage after hop h. Empty if a stage's trees are too large to draw.
std::optional<Plan> cut_into_stages(const Job& job, unsigned cuts) {
  const GraphModel model(job.call);
  const Csr& graph = job.call.graph;
  Plan plan;
  auto max_rows = static_cast<double>(job.call.roots.size);
  double reached = max_rows;
  for (int hop = 0; hop < job.hops;) {
    Stage& stage = plan.stages[plan.stage_count++];
    stage.hops.first = hop;
    stage.all_nodes = hop > 0 && reached >= tuning::picks_per_node_to_take_all * graph.rows;
    if (hop > 0) {
      max_rows = stage.all_nodes ? graph.rows : std::fmin(max_rows, graph.rows);
      reached = stage.all_nodes ? graph.rows : model.distinct(reached);
    }
    stage.max_rows = static_cast<std::int64_t>(max_rows);
    stage.expected_rows = reached;
    bool unbounded = false;
    int fanout = 0;
    do {
      fanout = effective_fanout(job, hop);
      unbounded = unbounded || fanout == all_neighbors;
      stage.hops.fanouts[stage.hops.depth++] = fanout;
      max_rows *= fanout == all_neighbors ? job.call.degrees.max_degree : fanout;
      reached *= model.picks(stage.all_nodes && hop == stage.hops.first ? 0 : hop, fanout);
    } while (++hop < job.hops && (cuts >> (hop - 1) & 1U) == 0);
    stage.expected_leaves = reached;
    stage.expected_distinct_leaves = model.distinct(reached);
    stage.weighted = job.call.options.reduce == Reduce::mean && stage.hops.depth > 1;
    if (job.from_saved_samples) continue;

    const bool takes_all =
        unbounded || (!job.call.options.replace && fanout == job.call.degrees.max_degree);
    stage.whole_rows = stage.hops.depth == 1 && takes_all;
    if (stage.whole_rows) {
      stage.hops.fanouts[0] = static_cast<int>(
          std::fmin(std::ceil(reached / std::fmax(stage.expected_rows, 1)), max_fanout));
    } else if (unbounded || ForestLayout(stage.hops, 1, stage.weighted ? job.real_size : 0).bytes >
                                ForestLayout::max_bytes) {
      return std::nullopt;
    }
  }
  return plan;
}

/// In bytes moved, or their equivalent.
double cost_of(const Job& job, const Plan& plan) {
  const tuning::Costs& costs = job.machine.is_gpu ? tuning::gpu_costs : tuning::cpu_costs;
  const auto passes = static_cast<double>(ceil_div(job.width, plan.pass_columns));
  const auto width = static_cast<double>(job.width);
  const double table_row = width * job.real_size;
  const double leaf_row = job.pass == Pass::gather ? width * job.scalar_size : table_row;
  double cost = 0;
  for (int s = 0; s < plan.stage_count; ++s) {
    const Stage& stage = plan.stages[s];
    const bool last = s + 1 == plan.stage_count;
    cost += stage.expected_leaves *
            ((last ? leaf_row : table_row) + passes * costs.pick * (last ? 1 : 2));
    if (s > 0) {
      cost += stage.expected_rows * table_row * costs.table_row + costs.node * job.call.graph.rows +
              passes * costs.stage;
    }
  }
  return cost;
}

std::size_t bytes_of(const Job& job, const Plan& plan) {
  Arena arena;
  const Buffers measured(arena, job, plan);
  return arena.used();
}

bool must_store_lists(const Job& job, const Stage& stage) {
  return !stage.whole_rows &&
         (job.from_saved_samples || job.pass == Pass::ordered_scatter || job.pass == Pass::argmax);
}

/// Room for the padding between a buffer's arrays.
constexpr std::int64_t list_slack = 1024;

std::int64_t bytes_per_list(const Job& job, const Stage& stage) {
  const std::int64_t weights =
      !stage.weighted
          ? 0
          : stage.hops.leaves() + (job.from_saved_samples ? inner_nodes(stage.hops) : 0);
  return (stage.hops.leaves() + 1) * std::int64_t{sizeof(NodeId)} + weights * job.real_size;
}

/// Narrows the passes until the buffers fit, if they can. Returns their size.
std::size_t fit_columns(const Job& job, Plan& plan, std::size_t budget) {
  for (int s = 0; s < plan.stage_count; ++s) {
    if (!must_store_lists(job, plan.stages[s])) continue;
    plan.list_bytes = max(plan.list_bytes, bytes_per_list(job, plan.stages[s]) + list_slack);
  }
  plan.pass_columns = min(job.width, tuning::max_pass_columns);
  for (;;) {
    plan.table_pitch = job.real_size == sizeof(float) ? row_pitch<float>(plan.pass_columns)
                                                      : row_pitch<double>(plan.pass_columns);
    const std::size_t bytes = bytes_of(job, plan);
    if (bytes <= budget || plan.pass_columns == 1) return bytes;
    // Powers of two keep every pass aligned.
    std::int64_t narrower = 1;
    while (narrower * 2 < plan.pass_columns) narrower *= 2;
    plan.pass_columns = narrower;
  }
}

/// Tiles pay when rows are read again and again, and L2 can hold a tile of them but not the whole.
int tile_bytes_for(const Job& job, const Stage& stage, std::int64_t row_bytes) {
  if (!job.machine.is_gpu || !job.warp_level) return 0;
  if (job.pass != Pass::gather && job.pass != Pass::scatter) return 0;
  if (stage.expected_leaves < tuning::reads_per_row_to_tile * stage.expected_distinct_leaves)
    return 0;
  const double room = static_cast<double>(job.machine.cache_bytes) * tuning::usable_cache /
                      std::fmax(stage.expected_distinct_leaves, 1);
  if (room >= static_cast<double>(row_bytes) || room * 2 < tuning::narrowest_tile) return 0;
  const double caches = stage.expected_distinct_leaves * static_cast<double>(row_bytes) /
                        static_cast<double>(job.machine.cache_bytes);
  if (job.pass == Pass::gather && caches < tuning::untiled_gather_in_caches) return 0;
  // Teams that all run at once move through the columns together anyway.
  if (job.pass == Pass::gather &&
      stage.expected_rows <= job.machine.processors * gpu_teams_per_processor)
    return 0;
  int tile = tuning::narrowest_tile;
  while (tile * 2 <= room) tile *= 2;
  return tile < row_bytes ? tile : 0;
}

/// Spends what is left of the budget on stored lists.
void place_lists(const Job& job, Plan& plan, std::size_t spare) {
  const std::size_t most = job.machine.is_gpu ? tuning::gpu_list_bytes : tuning::cpu_list_bytes;
  const auto room = plan.list_bytes + static_cast<std::int64_t>(min(spare, most)) - list_slack;
  for (int s = 0; s < plan.stage_count; ++s) {
    Stage& stage = plan.stages[s];
    const bool reads_x = s + 1 == plan.stage_count && job.pass == Pass::gather;
    stage.tile_bytes =
        tile_bytes_for(job, stage, plan.pass_columns * (reads_x ? job.scalar_size : job.real_size));
    const std::int64_t per_list = bytes_per_list(job, stage);
    const std::int64_t rows = min(stage.max_rows, room / per_list);
    if (!stage.whole_rows && rows * 2 < stage.max_rows) stage.tile_bytes = 0;
    if (must_store_lists(job, stage) || (stage.tile_bytes > 0 && !stage.whole_rows)) {
      stage.stored_rows = max<std::int64_t>(rows, 1);
      plan.list_bytes = max(plan.list_bytes, stage.stored_rows * per_list + list_slack / 2);
    }
  }
}

}  // namespace

Plan make_plan(const Job& job, std::size_t budget) {
  const Sharing sharing = job.call.options.sharing;
  const bool nothing = draws_nothing(job);
  std::optional<Plan> best;
  std::pair<int, double> best_rank;
  std::size_t least_bytes = std::numeric_limits<std::size_t>::max();
  const unsigned choices = job.from_saved_samples || nothing ? 1 : 1U << (job.hops - 1);
  for (unsigned cuts = 0; cuts < choices; ++cuts) {
    std::optional<Plan> plan;
    if (nothing) {
      // One hop of no picks still writes the zeros and checks the roots.
      plan.emplace().stage_count = 1;
      plan->stages[0].hops.depth = 1;
      plan->stages[0].max_rows = job.call.roots.size;
    } else if (plan = cut_into_stages(job, cuts); !plan) {
      continue;
    }
    const std::size_t bytes = fit_columns(job, *plan, budget);
    least_bytes = min(least_bytes, bytes);
    if (bytes > budget) continue;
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
                      " bytes, but the budget is ", budget);
  }
  place_lists(job, *best, budget - bytes_of(job, *best));
  return *best;
}

Buffers::Buffers(Arena& arena, const Job& job, const Plan& plan) {
  for (int s = 0; s < plan.stage_count; ++s) {
    const std::int64_t rows = plan.stages[s].max_rows;
    if (job.pass == Pass::argmax) winners[s] = arena.take<NodeId>(rows * plan.table_pitch);
    if (s == 0) continue;
    frontiers[s] = Frontier(arena, job.call.graph.rows, rows);
    tables[s] = arena.take<char>(rows * plan.table_pitch * job.real_size);
  }
  lists = arena.take<char>(plan.list_bytes);
}

}  // namespace hopfuse::detail
