#include "hopfuse/dist/propagation.hpp"

#include "hopfuse/aggregate/reduction.hpp"
#include "hopfuse/core/entries.hpp"
#include "hopfuse/dist/halo.hpp"
#include "hopfuse/dist/tuning.hpp"

namespace hopfuse::detail {

template <class Real, class MemorySpace>
struct HaloPlan {
  Ranks ranks;
  NodeId rows;
  NodeId own_columns;
  Halo<MemorySpace> halo;
  Kokkos::View<NodeId*, Kokkos::LayoutRight, MemorySpace> order;
  std::shared_ptr<const PropagationPlan<Real>> own;
  std::shared_ptr<const PropagationPlan<Real>> far;
  bool take_max;
  /// For a max: in bits 0 and 1, whether each row has own and far edges.
  Kokkos::View<std::uint8_t*, Kokkos::LayoutRight, MemorySpace> has_edges;
  Pool<MemorySpace> pool;
};

namespace {

template <class Exec>
Array<std::uint8_t, Exec> find_edges(const Exec& exec, const Csr& own, const Csr& far) {
  const auto has_edges = allocate<std::uint8_t*>(exec, "row flags", own.rows);
  parallel_for(
      "hopfuse::find_edges", exec, own.rows, KOKKOS_LAMBDA(std::int64_t row) {
        has_edges(row) = (own.degree(row) > 0 ? 1 : 0) | (far.degree(row) > 0 ? 2 : 0);
      });
  exec.fence();
  return has_edges;
}

template <class Exec, class Real>
void join_maxima(const Exec& exec, const std::uint8_t* has_edges, const MatrixRef<Real>& own,
                 const MatrixRef<Real>& far, const MatrixRef<Real>& y, bool accumulate) {
  for_each_entry(
      "hopfuse::join_maxima", exec, y.rows, y.columns,
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t c) {
        const Real most = has_edges[i] == 3   ? MaxOf::add(own(i, c), far(i, c))
                          : has_edges[i] == 2 ? far(i, c)
                                              : own(i, c);
        y(i, c) = accumulate ? y(i, c) + most : most;
      });
}

/// The most columns that this rank can take at once.
template <class Scalar, class Plan>
std::int64_t tile_for(const Plan& plan, std::int64_t width, std::optional<std::size_t> halo_bytes) {
  const double rows = static_cast<double>(plan.halo.size() + plan.halo.traffic.sent.back());
  const double column =
      rows * sizeof(Scalar) + (plan.take_max ? 2.0 * plan.rows * sizeof(RealOf<Scalar>) : 0);
  const double own =
      static_cast<double>(plan.own_columns) * static_cast<double>(width) * sizeof(Scalar);
  const double budget = halo_bytes
                            ? static_cast<double>(*halo_bytes)
                            : max<double>(tuning::halo_share * own, tuning::small_halo_bytes);
  if (column * static_cast<double>(width) <= budget) return width;
  constexpr std::int64_t step = tuning::halo_tile_step / sizeof(Scalar);
  return max(static_cast<std::int64_t>(budget / column) / step * step, step);
}

}  // namespace

template <class Real, class Exec>
std::shared_ptr<HaloPlan<Real, typename Exec::memory_space>> plan_with_halo(
    const Exec& exec, const Partition& partition, const Csr& own_rows,
    const PropagationOptions& options, const EdgeWeights<typename Exec::memory_space>& weights) {
  const Ranks& ranks = partition.ranks;
  const std::vector<Note> notes = ranks.tell_all(
      {static_cast<int>(options.norm), static_cast<int>(options.reduce), sizeof(Real)});
  for (int r = 0; r < ranks.size(); ++r) {
    require(notes[r] == notes[0], "rank ", r, " has another norm, reduction or type than rank 0");
  }
  require(options.order == NodeOrder::none || partition.rows.back() == own_rows.columns,
          "the matrix is ", partition.rows.back(), " x ", own_rows.columns,
          ", but an order needs a square one");
  const auto cut = cut_at_halo<Real>(exec, partition, own_rows, weights, options.norm);
  const auto order = options.order != NodeOrder::none
                         ? ordered_nodes(exec, cut.own.csr, options.order)
                         : Array<NodeId, Exec>();
  PropagationOptions far_options = options;
  // Strassen's method would order the halo's columns as it does the rows.
  if (options.algorithm == Algorithm::strassen) far_options.order = NodeOrder::none;
  const bool take_max = options.reduce == Reduce::max;
  using Plan = HaloPlan<Real, typename Exec::memory_space>;
  return std::make_shared<Plan>(
      Plan{ranks,
           own_rows.rows,
           cut.own.csr.columns,
           cut.halo,
           order,
           plan_matrix(exec, cut.own, options, order),
           plan_matrix(exec, cut.far, far_options, order),
           take_max,
           take_max ? find_edges(exec, cut.own.csr, cut.far.csr) : Array<std::uint8_t, Exec>(),
           {}});
}

template <class Exec, class Scalar>
void apply_with_halo(const Exec& exec, HaloPlan<RealOf<Scalar>, typename Exec::memory_space>& plan,
                     const MatrixRef<const Scalar>& x, const MatrixRef<RealOf<Scalar>>& y,
                     bool accumulate, std::optional<std::size_t> halo_bytes) {
  using Real = RealOf<Scalar>;
  require_shape("x", x, plan.own_columns, "nodes on this rank to read from", x.columns);
  require_shape("y", y, plan.rows, "nodes on this rank to write", x.columns);
  require_apart("y", y, "x", x);
  std::int64_t tile = x.columns;
  const std::vector<Note> notes = plan.ranks.tell_all(
      {x.columns, sizeof(Scalar), tile_for<Scalar>(plan, x.columns, halo_bytes)});
  for (int r = 0; r < plan.ranks.size(); ++r) {
    require(notes[r][0] == notes[0][0] && notes[r][1] == notes[0][1], "rank ", r,
            " has another width or type than rank 0");
    tile = min(tile, notes[r][2]);
  }
  // A few columns at the end are not worth a pass over the edges of their own.
  const std::int64_t widest = x.columns % max<std::int64_t>(tile, 1) <= tile / 4
                                  ? tile + x.columns % max<std::int64_t>(tile, 1)
                                  : tile;
  plan.pool.start_round(exec);
  const auto take = [&](auto type, std::int64_t rows) {
    using T = decltype(type);
    return MatrixRef<T>{plan.pool.template take<T>(exec, rows * row_pitch<T>(widest)), rows};
  };
  const Traffic& traffic = plan.halo.traffic;
  const auto sent = take(Scalar(), traffic.sent.back());
  const auto halo = take(Scalar(), plan.halo.size());
  const auto own_maxima = take(Real(), plan.take_max ? y.rows : 0);
  const auto far_maxima = take(Real(), plan.take_max ? y.rows : 0);
  for (std::int64_t first = 0, columns = 0; first < x.columns; first += columns) {
    columns = x.columns - first <= widest ? x.columns - first : tile;
    const auto shaped = [&](auto rows) {
      using T = std::remove_pointer_t<decltype(rows.data)>;
      return MatrixRef<T>{rows.data, rows.rows, columns,
                          min(row_pitch<T>(columns), row_pitch<T>(widest))};
    };
    const MatrixRef<const Scalar> from = x.column_block(first, columns);
    const MatrixRef<Real> to = y.column_block(first, columns);
    CopyRows<Scalar>{shaped(sent), from, plan.halo.sent_rows.data()}.run(exec);
    Exchange<Exec> exchange(exec, plan.ranks);
    exchange.add_others(traffic, sent.data, halo.data, shaped(halo).row_stride);
    exchange.start();
    if (plan.take_max) {
      apply_plan(exec, *plan.own, from, shaped(own_maxima), {});
    } else if (!is_host<Exec>) {
      apply_plan(exec, *plan.own, from, to, {false, accumulate});
    } else if (first == 0) {
      // A CPU reads whole rows much faster than tiles of them.
      apply_plan(exec, *plan.own, x, y, {false, accumulate});
    }
    exchange.finish();
    apply_plan(exec, *plan.far, shaped(halo).as_const(), plan.take_max ? shaped(far_maxima) : to,
               {false, !plan.take_max});
    if (plan.take_max) {
      join_maxima(exec, plan.has_edges.data(), shaped(own_maxima), shaped(far_maxima), to,
                  accumulate);
    }
  }
}

#define HOPFUSE_INSTANTIATE_PLAN(Exec, Real)                                         \
  template std::shared_ptr<HaloPlan<Real, Exec::memory_space>> plan_with_halo<Real>( \
      const Exec&, const Partition&, const Csr&, const PropagationOptions&,          \
      const EdgeWeights<Exec::memory_space>&);
#define HOPFUSE_INSTANTIATE_TYPE(Exec, Scalar)                                                    \
  template void apply_with_halo(const Exec&, HaloPlan<RealOf<Scalar>, Exec::memory_space>&,       \
                                const MatrixRef<const Scalar>&, const MatrixRef<RealOf<Scalar>>&, \
                                bool, std::optional<std::size_t>);
#define HOPFUSE_INSTANTIATE(Exec)        \
  HOPFUSE_INSTANTIATE_PLAN(Exec, float)  \
  HOPFUSE_INSTANTIATE_PLAN(Exec, double) \
  HOPFUSE_FOR_EACH_FEATURE_TYPE(HOPFUSE_INSTANTIATE_TYPE, Exec)
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
