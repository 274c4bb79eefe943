// A root's rank gathers its tree and weighs the leaves. Where the roots reach most of the graph,
// the last hops are first reduced for every node, into a table that the owners keep.

#include "hopfuse/dist/aggregate.hpp"

#include "hopfuse/aggregate/tuning.hpp"
#include "hopfuse/dist/draw.hpp"
#include "hopfuse/dist/partial_sums.hpp"

namespace hopfuse::detail {
namespace {

template <class Real>
struct WeighTrees {
  /// A few roots' trees, as weigh_leaves takes them.
  struct Forest {
    const WeighTrees& all;
    int firsts[max_hops + 1];
    int ends[max_hops + 1];

    KOKKOS_FORCEINLINE_FUNCTION int depth() const { return all.depth; }
    KOKKOS_FORCEINLINE_FUNCTION int size(int level) const { return ends[level] - firsts[level]; }
    KOKKOS_FORCEINLINE_FUNCTION int first_child(int level, int node) const {
      return all.starts[level][firsts[level] + node] - firsts[level + 1];
    }
    KOKKOS_FORCEINLINE_FUNCTION Real* shares(int level) const {
      return all.shares[level] + firsts[level];
    }
  };

  int depth;
  std::int64_t roots;
  const NodeId* leaves;
  bool may_miss_leaves;
  Real* weights;
  const int* starts[max_hops] = {};
  Real* shares[max_hops] = {};

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const TeamPlace& place) const {
    Forest forest{*this,
                  {static_cast<int>(even_start(roots, place.index, place.count))},
                  {static_cast<int>(even_start(roots, place.index + 1, place.count))}};
    for (int level = 0; level < depth; ++level) {
      forest.firsts[level + 1] = starts[level][forest.firsts[level]];
      forest.ends[level + 1] = starts[level][forest.ends[level]];
    }
    weigh_leaves(team, forest, leaves + forest.firsts[depth], may_miss_leaves,
                 weights + forest.firsts[depth]);
  }
};

template <class Real, class Exec>
const Real* weigh(const Work<Exec>& work, const std::vector<Drawn>& hops, std::int64_t roots,
                  bool may_miss_leaves) {
  const Drawn& last = hops.back();
  WeighTrees<Real> kernel{static_cast<int>(hops.size()), roots, last.picks.nodes, may_miss_leaves,
                          work.template take<Real>(last.count)};
  for (int level = 0; level < kernel.depth; ++level) {
    kernel.starts[level] = hops[level].starts;
    kernel.shares[level] = work.template take<Real>(level == 0 ? roots : hops[level - 1].count);
  }
  const std::int64_t teams = min(roots, last.count / 2048 + 1);
  if (teams > 0) work.launcher.teams("hopfuse::weigh_leaves", teams, 0, kernel);
  return kernel.weights;
}

/// Where the leaves of each root start.
template <class Exec>
const int* leaf_starts(const Work<Exec>& work, const std::vector<Drawn>& hops, std::int64_t roots) {
  const int* starts = hops[0].starts;
  for (std::size_t level = 1; level < hops.size(); ++level) {
    int* const deeper = work.template take<int>(roots + 1);
    const int* const below = hops[level].starts;
    parallel_for(
        "hopfuse::find_leaves", work.exec(), roots + 1,
        KOKKOS_LAMBDA(std::int64_t i) { deeper[i] = below[starts[i]]; });
    starts = deeper;
  }
  return starts;
}

template <class Exec>
void leave_out(const Exec& exec, const Drawn& leaves, const bool* is_empty) {
  NodeId* const nodes = leaves.picks.nodes;
  parallel_for(
      "hopfuse::drop_empty_rows", exec, leaves.count, KOKKOS_LAMBDA(std::int64_t i) {
        if (is_empty[nodes[i]]) nodes[i] = no_node;
      });
}

template <class Exec>
Parents own_nodes(const Work<Exec>& work, std::int64_t first, std::int64_t count) {
  NodeId* const nodes = work.template take<NodeId>(count);
  const std::int64_t start = work.partition.origin.node + first;
  parallel_for(
      "hopfuse::list_nodes", work.exec(), count,
      KOKKOS_LAMBDA(std::int64_t i) { nodes[i] = static_cast<NodeId>(start + i); });
  return {nodes, nullptr, count};
}

struct IsSet {
  const bool* flags;
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(std::int64_t i) const { return flags[i]; }
};

/// The results of one hop for the rank's own nodes.
template <class Exec, class Real>
struct Table {
  MatrixRef<Real> rows;
  /// For every node of the graph. Not allocated if none is.
  Array<bool, Exec> is_empty;
};

template <class Exec, class Real>
class Reduction {
 public:
  Reduction(const SharedSampler<Exec>& shared, const Call& call)
      : shared_(shared), work_(shared.work), call_(call), hops_(call.options.fanouts.hops()) {}

  /// The hops from here on go through tables.
  int choose_cut() const {
    const Sharing sharing = call_.options.sharing;
    if (call_.options.time.gives_nodes_times() || sharing == Sharing::never) return hops_;
    if (sharing == Sharing::always) return 1;
    const auto roots = static_cast<double>(work_.ranks().sum(call_.roots.size));
    const auto nodes = static_cast<double>(work_.partition.rows.back());
    const auto cost = [&](int first, int end) {
      const double leaves = shared_.expected_leaves(first, end);
      return leaves + tuning::sent_row * min<double>(leaves, work_.ranks().size());
    };
    std::pair best(roots * cost(0, hops_), hops_);
    double tables = 0;
    for (int cut = hops_ - 1; cut > 0; --cut) {
      tables += nodes * cost(cut, cut + 1);
      best = std::min(best, std::pair(roots * cost(0, cut) + tables, cut));
    }
    return best.second;
  }

  /// `room` has the rows of a table, or of two if there are more.
  template <class Scalar>
  void run(int cut, const SpreadRows<Scalar>& x, const MatrixRef<Real>& out,
           const MatrixRef<Real>& room) const {
    if (cut == hops_) return reduce(0, hops_, x, nullptr, out, nullptr);
    const auto room_for = [&](int hop) {
      const std::int64_t nodes = call_.edges.csr.rows;
      return room.row_block((hop - cut) % 2 * nodes, nodes).column_block(0, out.columns);
    };
    Table<Exec, Real> table = make_table(hops_ - 1, x, nullptr, room_for(hops_ - 1));
    const auto rows = [&] {
      return SpreadRows<Real>{table.rows.as_const(), {}, work_.partition.rows};
    };
    for (int hop = hops_ - 2; hop >= cut; --hop)
      table = make_table(hop, rows(), table.is_empty.data(), room_for(hop));
    reduce(0, cut, rows(), table.is_empty.data(), out, nullptr);
    work_.exec().fence();
  }

 private:
  template <class Scalar>
  Table<Exec, Real> make_table(int hop, const SpreadRows<Scalar>& from, const bool* skipped,
                               const MatrixRef<Real>& rows) const {
    const Exec& exec = work_.exec();
    const Ranks& ranks = work_.ranks();
    const Starts& starts = work_.partition.rows;
    const NodeId nodes = call_.edges.csr.rows;
    Table<Exec, Real> table{rows, {}};
    const auto own = allocate<bool*>(exec, "a table", nodes);
    reduce(hop, hop + 1, from, skipped, rows, own.data());
    if (!ranks.any(
            find_first("hopfuse::find_empty_rows", exec, nodes, IsSet{own.data()}).has_value())) {
      return table;
    }
    table.is_empty = allocate<bool*>(exec, "a table", starts.back());
    Exchange<Exec> exchange(exec, ranks);
    for (int r = 0; r < ranks.size(); ++r) {
      bool* const theirs = table.is_empty.data() + starts[r];
      if (r == ranks.rank()) {
        copy_bytes(exec, theirs, own.data(), nodes);
      } else {
        exchange.send(r, own.data(), nodes);
        exchange.receive(r, theirs, starts[r + 1] - starts[r]);
      }
    }
    exchange.run();
    return table;
  }

  /// From the roots if `first_hop` is 0, and else from the rank's own nodes.
  template <class Scalar>
  void reduce(int first_hop, int end_hop, const SpreadRows<Scalar>& from, const bool* skipped,
              const MatrixRef<Real>& to, bool* is_empty) const {
    const double leaves = shared_.expected_leaves(first_hop, end_hop);
    const double ranks = work_.ranks().size();
    const double most =
        min(shared_.round().picks / max(leaves, ranks),
            shared_.round().row_bytes /
                (min(leaves, ranks) * static_cast<double>(to.columns) * sizeof(Real)));
    const Reduce kind = call_.options.reduce;
    shared_.in_rounds(
        to.rows, static_cast<std::int64_t>(most) + 1,
        [&](std::int64_t first, std::int64_t count, std::int64_t limit) {
          const Parents roots =
              first_hop == 0 ? shared_.roots(first, count) : own_nodes(work_, first, count);
          const auto hops = shared_.draw_hops(first_hop, end_hop, roots, {}, limit);
          if (!hops) return false;
          const Drawn& last = hops->back();
          if (skipped != nullptr) leave_out(work_.exec(), last, skipped);
          reduce_over_ranks(
              work_, {last.picks.nodes, last.count, leaf_starts(work_, *hops, count), count},
              kind == Reduce::mean ? weigh<Real>(work_, *hops, count, skipped != nullptr) : nullptr,
              from, kind == Reduce::max, to.row_block(first, count),
              is_empty != nullptr ? is_empty + first : nullptr);
          return true;
        });
  }

  const SharedSampler<Exec>& shared_;
  const Work<Exec>& work_;
  const Call& call_;
  int hops_;
};

}  // namespace

template <class Exec, class Scalar>
void aggregate_partitioned(const Exec& exec,
                           const dist::PartitionedGraph<typename Exec::memory_space>& graph,
                           const Call& call, const MatrixRef<const Scalar>& x,
                           const MatrixRef<RealOf<Scalar>>& out) {
  using Real = RealOf<Scalar>;
  const AggregateOptions& options = call.options;
  require_shape("x", x, graph.partition().own_sources(), "nodes on this rank", x.columns);
  require_shape("out", out, call.roots.size, "roots", x.columns);
  require_apart("out", out, "x", x);
  require_cache_of(call.cache, x);
  SharedSampler<Exec> shared(exec, graph, call,
                             {x.columns, sizeof(Scalar), static_cast<int>(options.reduce),
                              static_cast<int>(options.sharing)});
  const Reduction<Exec, Real> reduction(shared, call);
  const int cut = reduction.choose_cut();
  std::int64_t columns = min(x.columns, tuning::max_pass_columns);
  const int tables = min(options.fanouts.hops() - cut, 2);
  if (tables > 0) {
    const std::size_t budget =
        options.workspace_budget
            ? *options.workspace_budget
            : max(shared.sampler.workspace.measure_default_budget(), graph.table_pool().bytes());
    const std::size_t fitting = budget / (tables * sizeof(Real) * max(call.edges.csr.rows, 1));
    // Passes stay aligned.
    if (fitting < static_cast<std::size_t>(columns))
      columns = max<std::int64_t>(static_cast<std::int64_t>(fitting) / 8 * 8, 1);
    columns = graph.ranks().min(columns);
  }
  const std::int64_t rows = tables * std::int64_t{call.edges.csr.rows};
  const std::int64_t pitch = row_pitch<Real>(columns);
  const MatrixRef<Real> room{graph.table_pool().template take_only<Real>(exec, rows * pitch), rows,
                             columns, pitch};
  for (std::int64_t first = 0; first < x.columns; first += columns) {
    reduction.run(
        cut,
        SpreadRows<Scalar>{
            x.column_block(first, columns), {call.cache, first}, graph.partition().sources},
        out.column_block(first, columns), room);
  }
  exec.fence();
  shared.sampler.workspace.fault()->throw_if_raised();
}

#define HOPFUSE_INSTANTIATE_TYPE(Exec, Scalar)                                     \
  template void aggregate_partitioned(                                             \
      const Exec&, const dist::PartitionedGraph<Exec::memory_space>&, const Call&, \
      const MatrixRef<const Scalar>&, const MatrixRef<RealOf<Scalar>>&);
#define HOPFUSE_INSTANTIATE(Exec) HOPFUSE_FOR_EACH_FEATURE_TYPE(HOPFUSE_INSTANTIATE_TYPE, Exec)
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
