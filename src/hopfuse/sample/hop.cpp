#include "hopfuse/sample/hop.hpp"

#include "hopfuse/sample/draw_kernel.hpp"

namespace hopfuse::detail {
namespace {

constexpr int picks_per_gpu_team = 1024;
constexpr int picks_per_cpu_team = 2048;
constexpr int spilling_teams_per_processor = 2;

struct OpenKernel {
  Rule rule;
  Hop hop;
  OpenRow* opened;
  int rows_per_team;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const TeamPlace& place) const {
    for_each_group(team, place, hop.rows, rows_per_team, [&](std::int64_t row, int count) {
      rule.open(team, hop.rows, row, count, hop.index, hop.fanout, opened + (row - hop.rows.first));
    });
  }
};

struct PickCounts {
  Rows rows;
  CountedHop hop;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t size() const { return rows.end() - rows.first; }
  KOKKOS_FORCEINLINE_FUNCTION int count(std::int64_t row) const { return hop.opened[row].picks; }
  KOKKOS_FORCEINLINE_FUNCTION int counted(std::int64_t row) const { return count(row); }
  KOKKOS_FORCEINLINE_FUNCTION void place(std::int64_t row, int before, int /*own*/) const {
    hop.starts[row] = before;
  }
  KOKKOS_FORCEINLINE_FUNCTION void finish(std::int64_t total) const {
    *hop.total = hop.starts[size()] = static_cast<int>(total < max_nodes ? total : max_nodes);
  }
};

template <Method method>
using As = std::integral_constant<Method, method>;

Method method_of(const Request& request, int fanout) {
  const Selection& selection = request.selection;
  const bool covers_any_row = !selection.replace && fanout >= request.edges.degrees.max_degree;
  if (fanout <= 0 || covers_any_row || selection.time.latest) return Method::take_all;
  if (!selection.weighted) return Method::uniform;
  return selection.replace ? Method::weighted_independently : Method::race;
}

std::int64_t scratch_per_row(Method method, int fanout) {
  if (method == Method::race) return sizeof(OpenRow) + Races::bytes_per_row(fanout);
  return sizeof(OpenRow) + max(fanout, 0) * sizeof(int);
}

bool spills(const Machine& machine, std::int64_t bytes) {
  return machine.is_gpu && bytes > max_scratch_bytes;
}

}  // namespace

std::int64_t spill_bytes(const Machine& machine, const Request& request) {
  const Selection& selection = request.selection;
  std::int64_t most = 0;
  for (int hop = 0; hop < selection.fanouts.hops(); ++hop) {
    const int fanout = selection.fanouts[hop];
    most = max(most, scratch_per_row(method_of(request, fanout), fanout));
  }
  return spills(machine, most) ? most * machine.processors * spilling_teams_per_processor : 0;
}

template <class Exec>
void open_rows(const Sampler<Exec>& sampler, const Hop& hop, OpenRow* opened) {
  const LaunchShape shape = share_rows(sampler.machine, hop.expected_rows, max_rows_per_team);
  sampler.teams("hopfuse::open_rows", shape.teams, 0,
                OpenKernel{sampler.rule, hop, opened, shape.rows_per_team});
}

template <class Exec>
void count_picks(const Sampler<Exec>& sampler, const Hop& hop, const CountedHop& counted,
                 std::int64_t* scan_scratch) {
  const LaunchShape shape = share_rows(sampler.machine, hop.expected_rows, max_rows_per_team);
  const std::int64_t teams = is_host<Exec> ? sampler.teams_for(hop.expected_rows * 8) : shape.teams;
  const PickCounts counts{hop.rows, counted};
  sampler.in_turn("hopfuse::count_picks", teams,
                  OpenKernel{sampler.rule, hop, counted.opened, shape.rows_per_team},
                  SumSegments<PickCounts>{counts, scan_scratch},
                  PlaceItems<PickCounts>{counts, scan_scratch});
}

template <class Exec>
void draw_picks(const Sampler<Exec>& sampler, const Hop& hop, const Picks& picks, char* spill,
                const CountedHop& counted) {
  const Machine& machine = sampler.machine;
  const int k = hop.fanout;
  const auto kernel = [&](auto method, int wanted_rows) {
    const std::int64_t per_row = scratch_per_row(method, k);
    LaunchShape shape = share_rows(machine, hop.expected_rows,
                                   min<std::int64_t>(wanted_rows, max_scratch_bytes / per_row));
    const std::int64_t bytes = per_row * shape.rows_per_team;
    if (k == all_neighbors) {
      const Csr& graph = sampler.request.edges.csr;
      shape.teams = sampler.teams_for(hop.expected_rows * (graph.edges / max(graph.rows, 1) + 1) +
                                      sampler.request.edges.degrees.max_degree);
    }
    const bool spilled = spills(machine, bytes);
    if (spilled) {
      shape.teams =
          min<std::int64_t>(shape.teams, machine.processors * spilling_teams_per_processor);
    }
    const int levels = bits_for(sampler.request.edges.degrees.max_degree + std::int64_t{1});
    return std::tuple(shape.teams, spilled ? 0 : bytes,
                      DrawKernel<method>{sampler.rule, hop, picks, counted, levels,
                                         shape.rows_per_team, spilled ? spill : nullptr, bytes});
  };
  const auto run = [&](auto method, int gpu_rows) {
    const auto [teams, bytes, body] =
        kernel(method, machine.is_gpu ? gpu_rows : picks_per_cpu_team / max(k, 1));
    sampler.teams("hopfuse::draw_picks", teams, bytes, body);
  };
  switch (method_of(sampler.request, k)) {
    case Method::take_all:
      return run(As<Method::take_all>(), picks_per_gpu_team / max(k, 1));
    case Method::uniform:
      return run(As<Method::uniform>(), picks_per_gpu_team / k);
    case Method::weighted_independently:
      return run(As<Method::weighted_independently>(), gpu_team_size / k);
    default:
#ifdef KOKKOS_ENABLE_CUDA
      if constexpr (!is_host<Exec>) {
        if (sampler.warp_level && k <= warp_size) {
          const auto [teams, bytes, body] =
              kernel(As<Method::race_in_warps>(), gpu_team_size / warp_size * (warp_size / k));
          return run_blocks("hopfuse::draw_picks", sampler.exec, teams, 1, bytes, body);
        }
      }
#endif
      // A team waits for each level of a race, so none of its lanes should have two turns.
      return run(As<Method::race>(), gpu_team_size / (k + 2));
  }
}

#define HOPFUSE_INSTANTIATE(Exec)                                                                \
  template void open_rows(const Sampler<Exec>&, const Hop&, OpenRow*);                           \
  template void count_picks(const Sampler<Exec>&, const Hop&, const CountedHop&, std::int64_t*); \
  template void draw_picks(const Sampler<Exec>&, const Hop&, const Picks&, char*,                \
                           const CountedHop&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
