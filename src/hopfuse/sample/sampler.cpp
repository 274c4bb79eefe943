#include "hopfuse/sample/sampler.hpp"

namespace hopfuse::detail {
namespace {

template <class Exec>
const Request& checked(const Request& request) {
  const NodeId nodes = request.nodes();
  const NodeId columns = request.edges.csr.columns;
  const VectorRef<const NodeId>& roots = request.roots;
  const Selection& selection = request.selection;
  const TimeRule& time = selection.time;
  require(selection.fanouts.hops() == 1 || nodes == columns, "the graph is ", nodes, " x ", columns,
          ", but ", selection.fanouts.hops(), " hops need a square one");
  require(roots.size <= max_nodes, "there are ", roots.size, " roots; the limit is ", max_nodes);
  selection.seed.reach().require_readable<Exec>("the seed's View");
  if (time.window) time.window->reach().require_readable<Exec>("the window's View");
  if (time.roots) {
    time.roots->reach.require_readable<Exec>("time.roots");
    require(time.roots->values.size == roots.size, "time.roots has ", time.roots->values.size,
            " times, but there are ", roots.size, " roots");
  }
  if constexpr (is_host<Exec>) {
    if (time.window) static_cast<void>(Window(time.window->start(), time.window->end()));
    for (std::int64_t i = 0; i < roots.size; ++i) {
      if (!is_below(roots[i], nodes)) {
        fail_id_out_of_range(IdArray::roots, i, roots[i], nodes);
      }
    }
  }
  return request;
}

}  // namespace

EdgeOrder order_for(const EdgeOrder& plain, const Indexes* indexes, const Selection& selection) {
  const TimeRule& time = selection.time;
  require(!time.latest || !(selection.weighted || selection.replace),
          "time.latest draws nothing, so it cannot go with ",
          selection.weighted ? "weighted" : "replace");
  require(time.from == TimeFrom::edge || time.roots,
          "time.from is root, but time.roots is not set");
  const auto [by_time, by_weight] = selection.index_kind();
  if (indexes == nullptr && !by_time && !by_weight) return plain;
  if (indexes != nullptr) {
    if (std::optional<EdgeOrder> order = indexes->orders[by_time][by_weight]) {
      const auto& given = indexes->orders[0][0];
      order->origin = {plain.origin.node, given && given->ids != nullptr ? 0 : plain.origin.edge};
      return *order;
    }
  }
  const bool has_time_index =
      indexes != nullptr && (indexes->orders[1][0] || indexes->orders[1][1]);
  require(!by_time || has_time_index,
          time.window   ? "time.window"
          : time.roots  ? "time.roots"
          : time.latest ? "time.latest"
                        : "time.order",
          " is set, but the graph has no index of times; give them to index_edges");
  require(!by_weight, "weighted is set, but the graph has no index of weights",
          by_time ? " in order of time" : "", "; give them to index_edges");
  fail("the graph was indexed for weighted selection only");
}

template <class Exec>
Sampler<Exec>::Sampler(const Exec& instance, const Request& asked)
    : Launcher<Exec>(instance, asked.selection.path),
      request(checked<Exec>(asked)),
      workspace(instance),
      rule{{asked.edges.csr,
            asked.selection.seed,
            {asked.selection.replace},
            asked.edges.origin.node},
           TimeFilter(asked.selection.time),
           asked.edges.weights,
           asked.edges.ids,
           asked.edges.origin.edge,
           asked.edges.times,
           workspace.fault()} {}

template <class Exec>
TimedRows Sampler<Exec>::roots(std::int64_t first, std::int64_t most) const {
  TimedRows rows{Rows(request.roots.part(first, most), request.nodes())};
  rows.fault = workspace.fault();
  rows.first_root = first;
  if (const auto& times = request.selection.time.roots)
    rows.times = times->values.part(first, most);
  return rows;
}

#define HOPFUSE_INSTANTIATE(Exec) template struct Sampler<Exec>;
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
