#include "hopfuse/aggregate/stages.hpp"

#include "hopfuse/aggregate/padded_lists.hpp"
#include "hopfuse/sample/padded.hpp"

namespace hopfuse::detail {
namespace {

constexpr std::size_t deterministic_budget = std::size_t{4} << 30;

}  // namespace

template <class Exec, class Real>
Stages<Exec, Real>::Stages(Sampler<Exec>& sampler, const Call& call, int hops, Pass pass,
                           const Operands& operands)
    : sampler_(sampler),
      job_{operands,
           call,
           hops,
           pass,
           drawing_for(call, hops, pass),
           sizeof(Real),
           sampler.machine,
           sampler.warp_level},
      buffers_(plan_and_reserve(sampler.workspace)) {}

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
TimedRows Stages<Exec, Real>::rows(int s) const {
  if (s == 0) return roots_;
  const Frontier& frontier = buffers_.frontiers[s];
  const std::int64_t most = (*this)[s].max_rows;
  return {Rows({frontier.nodes, most}, roots_.limit, frontier.count), {frontier.times, most}};
}

template <class Exec, class Real>
const NodeId* Stages<Exec, Real>::slots_below(int s) const {
  // When every node has a row of the table, its number is its id.
  if (s == last() || ((*this)[s + 1].all_nodes && !may_miss_leaves(s))) return nullptr;
  return buffers_.frontiers[s + 1].slots;
}

template <class Exec, class Real>
template <class T>
WholeRowLists<T> Stages<Exec, Real>::uncut_rows(int s, const NodeId* slots) const {
  const CountedHop& counted = buffers_.counted[s];
  Csr lists = job_.call.edges.csr;
  if (counted.starts == nullptr) return {{}, lists, rows(s), slots, counted.opened};
  lists.neighbors = slots;
  return {{}, lists, rows(s), nullptr, nullptr, counted.starts};
}

template <class Exec, class Real>
WholeRowLists<Real> Stages<Exec, Real>::whole_rows(int s, const NodeId* slots) const {
  WholeRowLists<Real> lists = uncut_rows(s, slots);
  if ((*this)[s].cuts_rows) lists.longest = &buffers_.chunks[s].totals->longest;
  return lists;
}

template <class Exec, class Real>
typename Stages<Exec, Real>::Chunked Stages<Exec, Real>::chunked(int s,
                                                                 std::int64_t columns) const {
  Stage stage = (*this)[s];
  stage.hops.fanouts[0] = max_fanout;
  stage.tile_bytes = 0;
  const Chunks& chunks = buffers_.chunks[s];
  return {chunks,
          chunks.lists(uncut_rows(s, slots_below(s))),
          stage,
          {static_cast<Real*>(buffers_.partials), tuning::most_chunks, columns, plan_.table_pitch}};
}

template <class Exec, class Real>
StoredLists<Real> Stages<Exec, Real>::store(int s, const TimedRows& rows,
                                            const NodeId* slots) const {
  const Stage& stage = (*this)[s];
  const Hops& hops = stage.hops;
  Arena arena(buffers_.lists);
  StoredLists<Real> stored(arena, rows.length, hops.leaves(), stage.weighted);
  stored.rows = rows;
  if (job_.drawing == Drawing::in_kernel) {
    const bool pad = sampler_.warp_level && job_.pass == Pass::ordered_scatter;
    visit_lists("hopfuse::store_lists", sampler_, drawn(s, rows), shape(s, rows),
                StoreLists<Real>{stored, pad});
    return stored;
  }
  MatrixRef<NodeId> leaves{stored.ids, rows.length, stored.stride, stored.stride};
  if (job_.drawing == Drawing::saved) {
    leaves = (*job_.call.samples)[job_.hops - 1].nodes.row_block(rows.first, rows.length);
  } else {
    std::array<Picks, max_hops> picks;
    for (int level = 1; level < hops.depth; ++level) {
      const std::int64_t count = rows.length * hops.width(level);
      picks[level - 1] = {arena.take<NodeId>(count),
                          job_.has_node_times() ? arena.take<Time>(count) : nullptr};
    }
    Picks& last_hop = picks[hops.depth - 1] = {stored.ids};
    last_hop.slots = slots;
    if (hops.depth == 1) last_hop.sizes = stored.sizes;
    draw_padded(sampler_, rows, expected_rows(s, rows), hops, picks, buffers_.spill);
    if (hops.depth == 1) return stored;
  }
  const std::int64_t inner = stage.weighted ? inner_nodes(hops) : 0;
  const MatrixRef<Real> shares{arena.take<Real>(rows.length * inner), rows.length, inner, inner};
  sampler_.teams("hopfuse::load_samples",
                 min<std::int64_t>(expected_rows(s, rows), sampler_.machine.processors * 64), 0,
                 LoadPaddedLists<Real>{leaves, job_.call.edges.csr.columns, hops, stored, shares});
  return stored;
}

template <class Exec, class Real>
template <class Consumer>
void Stages<Exec, Real>::run_on_leaves(const char* label, int s, const NodeId* slots, bool whole,
                                       const Consumer& consumer) const {
  const Rows all = rows(s);
  if (whole) {
    // Whole rows have no common length along which a GPU team could lay several.
    const bool one_each = !is_host<Exec> && std::is_same_v<Consumer, MarkLeaves>;
    visit_lists(
        label, sampler_, whole_rows(s, slots),
        share_rows(sampler_.machine, expected_rows(s, all), one_each ? 1 : max_rows_per_team),
        consumer);
  } else if (job_.drawing == Drawing::in_kernel) {
    const DrawnLists<float> lists{sampler_.rule.uniform, all, (*this)[s].hops, slots, false, {}};
    visit_lists(label, sampler_, lists, shape(s, all), consumer);
  } else {
    for_each_stored(s, slots, [&](const StoredLists<Real>& lists) {
      visit_lists(label, sampler_, lists, shape(s, lists.rows), consumer);
    });
  }
}

template <class Exec, class Real>
template <class Consumer>
void Stages<Exec, Real>::run_on_chunks(const char* label, int s, const NodeId* slots,
                                       const Consumer& consumer) const {
  if (!(*this)[s].cuts_rows) return;
  visit_lists(label, sampler_, buffers_.chunks[s].lists(uncut_rows(s, slots)),
              LaunchShape{1, tuning::most_chunks}, consumer);
}

template <class Exec, class Real>
void Stages<Exec, Real>::cut_long_rows(int s) const {
  if (!(*this)[s].cuts_rows) return;
  const Chunks& chunks = buffers_.chunks[s];
  const WeighLongRows weigh{chunks, uncut_rows<float>(s, slots_below(s)), job_.shortest_chunk()};
  sampler_.in_turn("hopfuse::cut_long_rows", sampler_.teams_for(expected_rows(s, rows(s))),
                   EachItem<StartChunks>{{chunks}}, EachItem<WeighLongRows>{weigh},
                   EachItem<CutLongRows>{{weigh}});
}

template <class Exec, class Real>
void Stages<Exec, Real>::find_frontier_below(int s) const {
  const Stage& stage = (*this)[s];
  const Frontier& frontier = buffers_.frontiers[s + 1];
  if (job_.has_node_times()) {
    const Hop hop{rows(s), s, job_.effective_fanout(s), expected_rows(s, rows(s))};
    CountedHop counted = buffers_.counted[s];
    counted.total = frontier.count;
    count_picks(sampler_, hop, counted, buffers_.scan);
    cut_long_rows(s);
    return draw_picks(sampler_, hop, {frontier.nodes, frontier.times}, buffers_.spill, counted);
  }
  const Csr& graph = job_.call.edges.csr;
  const bool all_nodes = (*this)[s + 1].all_nodes;
  const std::int64_t words = Frontier::words_for(graph.rows);
  cut_long_rows(s);
  if (!all_nodes) {
    sampler_.each("hopfuse::clear_frontier", words, ClearMarks{frontier.marks, words});
    const MarkLeaves mark{reinterpret_cast<unsigned char*>(frontier.marks),
                          static_cast<int>(stage.hops.leaves())};
    run_on_leaves("hopfuse::mark_frontier", s, nullptr, stage.whole_rows, mark);
    run_on_chunks("hopfuse::mark_frontier", s, nullptr, mark);
  }
  scan("hopfuse::number_frontier", sampler_, words, buffers_.scan,
       NumberFrontier{graph, frontier, all_nodes, job_.call.edges.degrees.empty_rows > 0});
}

template <class Exec, class Real>
void Stages<Exec, Real>::drop_empty_rows(int s) const {
  const Chunks& chunks = buffers_.chunks[s];
  if (s < last())
    run_on_chunks("hopfuse::count_missing_leaves", s, slots_below(s),
                  DiscountMissingLeaves{chunks});
  // At the last hop a row with a candidate has a leaf, and numbering dropped those with no edge.
  const bool is_last_hop = (*this)[s].hops.first + 1 == job_.hops;
  if (s == 0 || (is_last_hop && !job_.by_time())) return;
  const Frontier& frontier = buffers_.frontiers[s];
  run_on_leaves("hopfuse::drop_empty_rows", s, slots_below(s), (*this)[s].whole_rows || is_last_hop,
                DropEmptyRows{frontier});
  if ((*this)[s].cuts_rows)
    sampler_.each("hopfuse::restore_long_rows", tuning::most_chunks,
                  RestoreLongRows{chunks, frontier});
}

template <class Exec, class Real>
void Stages<Exec, Real>::find_frontiers() const {
  for (int s = 0; s <= last(); ++s) {
    const CountedHop& counted = buffers_.counted[s];
    if (counted.opened != nullptr && counted.starts == nullptr) {
      const Hop hop{rows(s), (*this)[s].hops.first, all_neighbors, expected_rows(s, rows(s))};
      open_rows(sampler_, hop, counted.opened);
    }
    s < last() ? find_frontier_below(s) : cut_long_rows(s);
  }
  for (int s = last(); s >= 0 && rows_may_be_empty(); --s) drop_empty_rows(s);
}

#define HOPFUSE_INSTANTIATE(Exec)     \
  template class Stages<Exec, float>; \
  template class Stages<Exec, double>;
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
