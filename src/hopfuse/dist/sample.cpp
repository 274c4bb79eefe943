#include "hopfuse/dist/sample.hpp"

#include "hopfuse/dist/draw.hpp"
#include "hopfuse/sample/block_draws.hpp"
#include "hopfuse/sample/padded.hpp"

namespace hopfuse::detail {
namespace {

template <class Exec, class T>
void pad_all(const Exec& exec, const MatrixRef<T>& values) {
  Kokkos::deep_copy(exec, Array<T, Exec>(values.data, values.rows * values.columns), T{-1});
}

template <class T>
T* rows_from(const MatrixRef<T>& values, std::int64_t first) {
  return values.empty() ? nullptr : values.row(first);
}

/// Writes each pick to its padded place, and returns those places. Roots are their own.
template <class Exec>
const std::int64_t* place_picks(const Work<Exec>& work, const Drawn& drawn, std::int64_t parents,
                                const std::int64_t* parent_places, int fanout, const Picks& to) {
  auto* const places = work.template take<std::int64_t>(drawn.count);
  parallel_for(
      "hopfuse::pad_picks", work.exec(), parents, KOKKOS_LAMBDA(std::int64_t i) {
        std::int64_t place = (parent_places != nullptr ? parent_places[i] : i) * fanout;
        for (int pick = drawn.starts[i]; pick < drawn.starts[i + 1]; ++pick, ++place) {
          places[pick] = place;
          to.nodes[place] = drawn.picks.nodes[pick];
          if (to.edges != nullptr) to.edges[place] = drawn.picks.edges[pick];
          if (to.edge_times != nullptr) to.edge_times[place] = drawn.picks.edge_times[pick];
        }
      });
  return places;
}

template <class Exec>
void append_starts(const Exec& exec, const int* starts, std::int64_t rows, int shift, int* to) {
  parallel_for(
      "hopfuse::copy_starts", exec, rows + 1,
      KOKKOS_LAMBDA(std::int64_t i) { to[i] = starts[i] + shift; });
}

/// Destinations without times come first, and are drawn apart from those that have one.
template <class Exec>
class PartitionedDraws final : public BlockDraws {
 public:
  PartitionedDraws(const SharedSampler<Exec>& shared, EdgeOutputs outputs)
      : shared_(shared), outputs_(outputs) {}

  std::int64_t count(const Hop& hop) override {
    const TimeRule& time = shared_.sampler.request.selection.time;
    shared_.work.pool.start_round(shared_.work.exec());
    const std::int64_t rows = hop.rows.length;
    // An empty array's address would not tell that the other ranks' have times.
    const Time* const no_times = shared_.work.template take<Time>(0);
    const Parents all = hop.index == 0 ? shared_.roots(0, rows)
                                       : Parents{hop.rows.nodes.data,
                                                 rows > 0 ? hop.rows.times.data : no_times, rows};
    const std::int64_t untimed = time.gives_nodes_times() ? hop.rows.untimed : rows;
    parts_.clear();
    std::int64_t picks = 0;
    const auto draw = [&](const Parents& parents) {
      parts_.emplace_back(parents.count, shared_.draw(hop.index, parents, outputs_).value());
      picks += parts_.back().second.count;
    };
    if (!time.roots) draw({all.nodes, nullptr, untimed});
    if (time.roots || (time.order && hop.index > 0)) {
      draw({all.nodes + untimed, all.times + untimed, rows - untimed});
    }
    return picks;
  }

  void write(const CountedHop& counted, const Picks& to) override {
    const Exec& exec = shared_.work.exec();
    std::int64_t row = 0;
    int pick = 0;
    for (const auto& [rows, drawn] : parts_) {
      append_starts(exec, drawn.starts, rows, pick, counted.starts + row);
      const std::int64_t count = drawn.count;
      const auto append = [&](const auto* from, auto* array) {
        if (array != nullptr)
          copy_bytes(exec, array + pick, from, count * std::int64_t{sizeof *from});
      };
      append(drawn.picks.nodes, to.nodes);
      append(drawn.picks.node_times, to.node_times);
      append(drawn.picks.edges, to.edges);
      append(drawn.picks.edge_times, to.edge_times);
      row += rows;
      pick += static_cast<int>(count);
    }
    copy_bytes(exec, counted.total, counted.starts + row, sizeof(int));
  }

 private:
  const SharedSampler<Exec>& shared_;
  EdgeOutputs outputs_;
  std::vector<std::pair<std::int64_t, Drawn>> parts_;
};

}  // namespace

template <class Exec>
void sample_partitioned(const Exec& exec, const PartitionedOn<Exec>& graph, const Request& request,
                        const PaddedHops& hops) {
  const Ranks& ranks = graph.ranks();
  if (ranks.size() == 1) {
    sample_padded(exec, request, hops);
    return check(exec);
  }
  check_padded(request, hops);
  const Fanouts& fanouts = request.selection.fanouts;
  EdgeOutputs outputs;
  for (int h = 0; h < fanouts.hops(); ++h) {
    outputs = {outputs.ids || !hops[h].edges.empty(), outputs.times || !hops[h].times.empty()};
    pad_all(exec, hops[h].nodes);
    pad_all(exec, hops[h].edges);
    pad_all(exec, hops[h].times);
  }
  // A rank without roots cannot show what the others want of its rows.
  outputs = {ranks.any(outputs.ids), ranks.any(outputs.times)};
  if (outputs.times) require_edge_times(request.edges, "samples.times");
  const SharedSampler<Exec> shared(exec, graph, request, {});
  const double leaves = shared.expected_leaves(0, fanouts.hops());
  shared.in_rounds(
      request.roots.size, static_cast<std::int64_t>(shared.round().picks / leaves) + 1,
      [&](std::int64_t first, std::int64_t count, std::int64_t limit) {
        const auto drawn =
            shared.draw_hops(0, fanouts.hops(), shared.roots(first, count), outputs, limit);
        if (!drawn) return false;
        const std::int64_t* places = nullptr;
        for (int h = 0; h < fanouts.hops(); ++h) {
          places = place_picks(shared.work, (*drawn)[h], h == 0 ? count : (*drawn)[h - 1].count,
                               places, fanouts[h],
                               {rows_from(hops[h].nodes, first), nullptr,
                                rows_from(hops[h].edges, first), rows_from(hops[h].times, first)});
        }
        return true;
      });
  exec.fence();
  shared.sampler.workspace.fault()->throw_if_raised();
}

template <class Exec>
BlocksOn<Exec> partitioned_blocks(const Exec& exec, const PartitionedOn<Exec>& graph,
                                  const Request& request, EdgeOutputs outputs) {
  if (graph.ranks().size() == 1) return exact_blocks(exec, request, outputs);
  if (outputs.times) require_edge_times(request.edges, "outputs.times");
  SharedSampler<Exec> shared(exec, graph, request, {outputs.ids, outputs.times});
  PartitionedDraws<Exec> draws(shared, outputs);
  return blocks_from(shared.sampler, &draws, outputs);
}

#define HOPFUSE_INSTANTIATE(Exec)                                                           \
  template void sample_partitioned(const Exec&, const PartitionedOn<Exec>&, const Request&, \
                                   const PaddedHops&);                                      \
  template BlocksOn<Exec> partitioned_blocks(const Exec&, const PartitionedOn<Exec>&,       \
                                             const Request&, EdgeOutputs);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
