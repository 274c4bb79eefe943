#include "hopfuse/aggregate/costs.hpp"

#include <cmath>

#include "hopfuse/aggregate/tuning.hpp"

namespace hopfuse::detail {
namespace {

const tuning::Costs& costs_on(const Job& job) {
  return job.machine.is_gpu ? tuning::gpu_costs : tuning::cpu_costs;
}

}  // namespace

LayoutCosts::LayoutCosts(const Job& job, const Plan& plan) {
  const auto width = static_cast<double>(job.width);
  const double size = job.node_entry_size();
  const double apart = std::fmin(static_cast<double>(job.node_stride) * size, tuning::lone_entry);
  in_place = plan.stages[plan.stage_count - 1].expected_leaves * width * (apart - size);
  const bool takes_batches = plan.stages[0].max_rows < job.call.roots.size;
  if (job.pass == Pass::argmax || job.reads_host_memory() || takes_batches) return;
  const double read = apart < tuning::lone_entry ? apart : size;
  copied = job.call.edges.csr.columns * width * (read + size) + costs_on(job).launch;
}

double cost_of(const Job& job, const Plan& plan) {
  const tuning::Costs& costs = costs_on(job);
  const auto passes = static_cast<double>(ceil_div(job.width, plan.pass_columns));
  const auto width = static_cast<double>(job.width);
  const double table_row = width * job.real_size;
  const double distance = job.reads_host_memory() ? tuning::host_row : 1;
  const double leaf_row = job.pass == Pass::gather ? width * job.scalar_size * distance : table_row;
  const double pick = costs.pick * (job.call.options.weighted ? tuning::weighted_pick : 1);
  const double nodes = job.has_node_times() ? 0 : job.call.edges.csr.rows;
  const LayoutCosts layout(job, plan);
  double cost = std::fmin(layout.in_place, layout.copied);
  for (int s = 0; s < plan.stage_count; ++s) {
    const Stage& stage = plan.stages[s];
    const bool last = s + 1 == plan.stage_count;
    cost +=
        stage.expected_leaves * ((last ? leaf_row : table_row) + passes * pick * (last ? 1 : 2));
    if (job.drawing == Drawing::ahead) {
      cost +=
          stage.expected_rows * static_cast<double>(stage.hops.leaves()) * passes * costs.padding;
    }
    if (s > 0) {
      cost += stage.expected_rows * table_row * costs.table_row + costs.node * nodes +
              passes * costs.stage;
    }
  }
  return cost * static_cast<double>(job.call.roots.size) /
         static_cast<double>(plan.stages[0].max_rows);
}

// Tiles pay when rows are read again and again, and L2 can hold a tile of them but not the whole.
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

}  // namespace hopfuse::detail
