#include "hopfuse/dist/draw.hpp"

namespace hopfuse::detail {
namespace {

Request over_all_rows(Request request, const Partition& partition) {
  request.partitioned_nodes = static_cast<NodeId>(partition.rows.back());
  return request;
}

/// The seed and the window may lie on the device.
template <class Exec>
std::int64_t fingerprint(const Work<Exec>& work, const Sampler<Exec>& sampler) {
  const Selection& selection = sampler.request.selection;
  const TimeFilter time = sampler.rule.time;
  RandomStream hash(selection.fanouts.hops());
  for (int hop = 0; hop < selection.fanouts.hops(); ++hop) hash = hash.fork(selection.fanouts[hop]);
  for (const bool flag :
       {selection.replace, selection.weighted, time.has_window, time.from_root, time.latest,
        selection.time.roots.has_value(), selection.time.order.has_value()}) {
    hash = hash.fork(flag ? 1 : 0);
  }
  hash = hash.fork(static_cast<int>(time.order));
  const Seed seed = selection.seed;
  auto* const result = work.template take<std::int64_t>(1);
  parallel_for(
      "hopfuse::fingerprint", work.exec(), 1, KOKKOS_LAMBDA(std::int64_t) {
        *result = static_cast<std::int64_t>(
            hash.fork(seed.value()).fork(time.window.start()).bits(time.window.end()));
      });
  return read_value(work.exec(), result);
}

template <class Exec>
GraphModel agree_on_call(const Work<Exec>& work, const Sampler<Exec>& sampler,
                         const std::array<std::int64_t, 4>& rest) {
  const Request& request = sampler.request;
  work.pool.start_round(work.exec());
  if (!is_host<Exec>) require_ids_below(work.exec(), "roots", request.roots, request.nodes());
  RandomStream others(0);
  for (const std::int64_t value : rest) others = others.fork(value);
  const std::vector<Note> notes = work.ranks().tell_all(
      {fingerprint(work, sampler), static_cast<std::int64_t>(others.bits(0)),
       request.edges.csr.edges,
       static_cast<std::int64_t>(min(request.edges.degrees.sum_of_squares, 0x1p62))});
  Csr whole{nullptr, nullptr, true, request.nodes(), request.edges.csr.columns, 0};
  DegreeStatistics degrees;
  for (int r = 0; r < work.ranks().size(); ++r) {
    require(
        notes[r][0] == notes[0][0], "rank ", r,
        " has another seed, fanout or rule than rank 0, but a partitioned graph needs one for all");
    require(notes[r][1] == notes[0][1], "rank ", r,
            " has another width, type, reduction, sharing or output than rank 0");
    whole.edges += notes[r][2];
    degrees.sum_of_squares += static_cast<double>(notes[r][3]);
  }
  return {whole, degrees, request.selection.replace};
}

template <class Exec, class T>
const T* contiguous(const Work<Exec>& work, VectorRef<const T> values) {
  T* const copy = work.template take<T>(values.size);
  parallel_for(
      "hopfuse::copy_roots", work.exec(), values.size,
      KOKKOS_LAMBDA(std::int64_t i) { copy[i] = values[i]; });
  return copy;
}

template <class Exec>
int* sizes_of(const Work<Exec>& work, const int* starts, std::int64_t count) {
  int* const sizes = work.template take<int>(count);
  parallel_for(
      "hopfuse::find_sizes", work.exec(), count,
      KOKKOS_LAMBDA(std::int64_t i) { sizes[i] = starts[i + 1] - starts[i]; });
  return sizes;
}

template <class Exec>
Picks take_picks(const Work<Exec>& work, std::int64_t count, bool timed, EdgeOutputs outputs) {
  return {work.template take<NodeId>(count), timed ? work.template take<Time>(count) : nullptr,
          outputs.ids ? work.template take<EdgeId>(count) : nullptr,
          outputs.times ? work.template take<Time>(count) : nullptr};
}

/// From the order of the owners back to that of the parents.
template <class Exec>
void put_in_order(const Work<Exec>& work, const int* places, std::int64_t parents, const int* sizes,
                  const Picks& from, const Picks& to, int* starts) {
  const int* const arrived = running_sum(work, sizes, parents);
  parallel_for(
      "hopfuse::order_sizes", work.exec(), parents,
      KOKKOS_LAMBDA(std::int64_t i) { starts[i] = sizes[places[i]]; });
  write_running_sum(work, starts, parents, starts);
  constexpr int lanes = is_host<Exec> ? 1 : 8;
  parallel_for(
      "hopfuse::order_picks", work.exec(), parents * lanes, KOKKOS_LAMBDA(std::int64_t item) {
        const std::int64_t i = item / lanes;
        const int first = starts[i];
        const int size = starts[i + 1] - first;
        const int source = arrived[places[i]];
        const auto copy = [&](const auto* values, auto* ordered) {
          if (values == nullptr) return;
          for (std::int64_t j = item % lanes; j < size; j += lanes)
            ordered[first + j] = values[source + j];
        };
        copy(from.nodes, to.nodes);
        copy(from.node_times, to.node_times);
        copy(from.edges, to.edges);
        copy(from.edge_times, to.edge_times);
      });
}

}  // namespace

template <class Exec>
SharedSampler<Exec>::SharedSampler(const Exec& exec,
                                   const dist::PartitionedGraph<typename Exec::memory_space>& graph,
                                   const Request& request, const std::array<std::int64_t, 4>& rest)
    : request_(over_all_rows(request, graph.partition())),
      sampler(exec, request_),
      work{sampler, graph.partition(), graph.pool()},
      model_(agree_on_call(work, sampler, rest)) {}

template <class Exec>
Parents SharedSampler<Exec>::roots(std::int64_t first, std::int64_t count) const {
  const auto& times = request_.selection.time.roots;
  return {contiguous(work, request_.roots.part(first, count)),
          times ? contiguous(work, times->values.part(first, count)) : nullptr, count};
}

template <class Exec>
double SharedSampler<Exec>::expected_leaves(int first, int end) const {
  double leaves = 1;
  for (int hop = first; hop < end; ++hop) {
    leaves *= max(model_.picks(hop - first, request_.selection.fanouts[hop]), 1.0);
  }
  return leaves;
}

template <class Exec>
std::optional<Drawn> SharedSampler<Exec>::draw(int hop, const Parents& parents, EdgeOutputs outputs,
                                               std::int64_t limit) const {
  const Ranks& ranks = work.ranks();
  const Route route = route_to_owners(work, work.partition.rows, {parents.nodes, parents.count});
  const Traffic asked = Traffic::of(ranks, route.starts);
  const std::int64_t rows = asked.received.back();
  Exchange<Exec> questions(work.exec(), ranks);
  Hop own{{Rows({send(work, questions, asked, route.ids), rows}, request_.edges.csr.rows)},
          hop,
          request_.selection.fanouts[hop],
          rows};
  if (parents.times != nullptr) {
    own.rows.times = {send_along(work, questions, route, asked, parents.times, parents.count),
                      rows};
  }
  questions.run();

  const CountedHop counted{work.template take<OpenRow>(rows), work.template take<int>(rows + 1),
                           work.template take<int>(1)};
  count_picks(sampler, own, counted, work.template take<std::int64_t>(max_teams_in_turn));
  const Starts starts = values_at(work, counted.starts, asked.received);
  const bool countable = starts.back() < max_nodes;
  const Traffic answered = Traffic::of(ranks, countable ? starts : Starts(starts.size()));
  const std::int64_t count = answered.received.back();
  if (ranks.max(max(starts.back(), count)) >= limit) {
    if (limit < max_nodes) return std::nullopt;
    fail<OutOfMemory>("hop ", hop + 1, " has more picks for one rank than the limit of ",
                      max_nodes - 1);
  }

  const bool timed = sampler.gives_nodes_times();
  const Picks picks = take_picks(work, starts.back(), timed, outputs);
  draw_picks(sampler, own, picks, work.template take<char>(spill_bytes(sampler.machine, request_)),
             counted);
  Exchange<Exec> answers(work.exec(), ranks);
  const auto send_back = [&](const auto* values) {
    return values != nullptr ? send(work, answers, answered, values) : nullptr;
  };
  const int* const sizes = send(work, answers, asked.back(), sizes_of(work, counted.starts, rows));
  const Picks arrived{send_back(picks.nodes), send_back(picks.node_times), send_back(picks.edges),
                      send_back(picks.edge_times)};
  answers.run();

  const Drawn drawn{work.template take<int>(parents.count + 1), count,
                    take_picks(work, count, timed, outputs)};
  put_in_order(work, route.places, parents.count, sizes, arrived, drawn.picks, drawn.starts);
  return drawn;
}

template <class Exec>
std::optional<std::vector<Drawn>> SharedSampler<Exec>::draw_hops(int first, int end,
                                                                 const Parents& parents,
                                                                 EdgeOutputs outputs,
                                                                 std::int64_t limit) const {
  std::vector<Drawn> hops;
  for (int hop = first; hop < end; ++hop) {
    const std::optional<Drawn> drawn =
        draw(hop, hops.empty() ? parents : hops.back().as_parents(), outputs, limit);
    if (!drawn) return std::nullopt;
    hops.push_back(*drawn);
  }
  return hops;
}

#define HOPFUSE_INSTANTIATE(Exec) template class SharedSampler<Exec>;
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
