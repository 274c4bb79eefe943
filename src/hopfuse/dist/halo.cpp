#include "hopfuse/dist/halo.hpp"

#include "hopfuse/core/search.hpp"
#include "hopfuse/dist/route.hpp"

namespace hopfuse::detail {
namespace {

struct OwnColumns {
  NodeId first;
  NodeId count;
  KOKKOS_FORCEINLINE_FUNCTION bool has(NodeId column) const {
    return is_below(column - first, count);
  }
};

/// Leaves each column's place in `places`: the rank's own come first, and then the halo's.
template <class Exec>
Halo<typename Exec::memory_space> find_halo(const Work<Exec>& work, const Csr& csr, OwnColumns own,
                                            const Array<int, Exec>& places) {
  const Exec& exec = work.exec();
  int* const marks = places.data();
  Kokkos::deep_copy(exec, places, 0);
  parallel_for(
      "hopfuse::mark_halo", exec, csr.edges, KOKKOS_LAMBDA(EdgeId e) {
        // Threads that only read a mark do not take its cache line from each other.
        if (marks[csr.neighbors[e]] == 0) marks[csr.neighbors[e]] = 1;
      });
  Kokkos::deep_copy(exec, Array<int, Exec>(marks + own.first, own.count), 0);
  write_running_sum(work, marks, csr.columns, marks);
  const NodeId size = read_value(exec, marks + csr.columns);
  NodeId* const nodes = work.template take<NodeId>(size);
  parallel_for(
      "hopfuse::list_halo", exec, csr.columns, KOKKOS_LAMBDA(std::int64_t v) {
        if (marks[v + 1] > marks[v]) nodes[marks[v]] = static_cast<NodeId>(v);
      });
  parallel_for(
      "hopfuse::place_columns", exec, csr.columns, KOKKOS_LAMBDA(std::int64_t v) {
        const auto column = static_cast<NodeId>(v);
        marks[v] = own.has(column) ? column - own.first : own.count + marks[v];
      });
  const Route route = route_to_owners(work, work.partition.sources, {nodes, size});
  const Traffic asked = Traffic::of(work.ranks(), route.starts);
  const auto sent_rows = allocate<NodeId*>(exec, "the halo", asked.received.back());
  Exchange<Exec> exchange(exec, work.ranks());
  exchange.add(asked, route.ids, sent_rows.data());
  exchange.run();
  return {asked.back(), sent_rows};
}

/// A value for each of the rank's own nodes, and then for each of its halo's.
template <class Exec>
const double* with_halo(const Work<Exec>& work, const Halo<typename Exec::memory_space>& halo,
                        const double* own, std::int64_t count) {
  const NodeId* const rows = halo.sent_rows.data();
  double* const sent = work.template take<double>(halo.traffic.sent.back());
  parallel_for(
      "hopfuse::pack_halo", work.exec(), halo.traffic.sent.back(),
      KOKKOS_LAMBDA(std::int64_t i) { sent[i] = own[rows[i]]; });
  double* const all = work.template take<double>(count + halo.size());
  copy_bytes(work.exec(), all, own, count * std::int64_t{sizeof(double)});
  Exchange<Exec> exchange(work.exec(), work.ranks());
  exchange.add_others(halo.traffic, sent, all + count);
  exchange.run();
  return all;
}

/// Counts the edges into the rank's own columns that come before an edge.
struct OwnEdges {
  static constexpr EdgeId run = 32;
  const NodeId* neighbors;
  OwnColumns own;
  const EdgeId* before_run;

  KOKKOS_FORCEINLINE_FUNCTION int between(EdgeId begin, EdgeId end) const {
    int count = 0;
    for (EdgeId e = begin; e < end; ++e) count += static_cast<int>(own.has(neighbors[e]));
    return count;
  }
  KOKKOS_FORCEINLINE_FUNCTION EdgeId before(EdgeId e) const {
    return before_run[e / run] + between(e / run * run, e);
  }
};

template <class Real, class Exec>
void cut_in_two(const Exec& exec, const SparseMatrix<Real>& whole, OwnColumns own,
                const int* places, CutMatrix<Real, typename Exec::memory_space>& cut) {
  const Csr csr = whole.csr;
  const EdgeId runs = ceil_div(csr.edges, OwnEdges::run);
  const auto before_run = allocate<EdgeId*>(exec, "edge places", runs + 1);
  const OwnEdges edges{csr.neighbors, own, before_run.data()};
  const EdgeId own_edges = exclusive_sum(
      "hopfuse::count_own_edges", exec, runs,
      KOKKOS_LAMBDA(EdgeId r) {
        return edges.between(r * OwnEdges::run, min((r + 1) * OwnEdges::run, csr.edges));
      },
      before_run.data());
  // Both parts lie in one array, so that an edge finds its place without a branch.
  KeptArrays arrays;
  NodeId* const ids = arrays.keep(allocate<NodeId*>(exec, "matrix", csr.edges));
  const Real* const from = whole.values;
  Real* const values =
      from != nullptr ? arrays.keep(allocate<Real*>(exec, "matrix", csr.edges)) : nullptr;
  parallel_for(
      "hopfuse::cut_edges", exec, runs, KOKKOS_LAMBDA(EdgeId r) {
        EdgeId before = edges.before_run[r];
        const EdgeId end = min((r + 1) * OwnEdges::run, csr.edges);
        for (EdgeId e = r * OwnEdges::run; e < end; ++e) {
          // The place does not wait for the table, so that its cache misses overlap.
          const NodeId column = places[csr.neighbors[e]];
          const int is_far = -static_cast<int>(!own.has(csr.neighbors[e]));
          const EdgeId place = before + (is_far & (own_edges + e - 2 * before));
          ids[place] = column - (is_far & own.count);
          if (values != nullptr) values[place] = from[e];
          before += 1 + is_far;
        }
      });
  EdgeId* const own_offsets = arrays.keep(allocate<EdgeId*>(exec, "matrix", csr.rows + EdgeId{1}));
  EdgeId* const far_offsets = arrays.keep(allocate<EdgeId*>(exec, "matrix", csr.rows + EdgeId{1}));
  parallel_for(
      "hopfuse::find_rows", exec, csr.rows + EdgeId{1}, KOKKOS_LAMBDA(std::int64_t row) {
        const EdgeId first = csr.edges > 0 ? csr.offset(row) : 0;
        far_offsets[row] = first - (own_offsets[row] = edges.before(first));
      });
  exec.fence();
  cut.own = {
      {{own_offsets, ids, true, csr.rows, own.count, own_edges}, values, whole.averages, csr},
      arrays};
  cut.far = {{{far_offsets, ids + own_edges, true, csr.rows, static_cast<NodeId>(cut.halo.size()),
               csr.edges - own_edges},
              values != nullptr ? values + own_edges : nullptr,
              whole.averages,
              csr},
             arrays};
}

}  // namespace

template <class Real, class Exec>
CutMatrix<Real, typename Exec::memory_space> cut_at_halo(
    const Exec& exec, const Partition& partition, const Csr& own_rows,
    const EdgeWeights<typename Exec::memory_space>& weights, Norm norm) {
  const Launcher<Exec> launcher(exec, KernelPath::fastest);
  Pool<typename Exec::memory_space> pool;
  const Work<Exec> work{launcher, partition, pool};
  const OwnColumns own{static_cast<NodeId>(partition.sources[partition.ranks.rank()]),
                       partition.own_sources()};
  const auto places = allocate<int*>(exec, "the halo", own_rows.columns + std::int64_t{1});
  CutMatrix<Real, typename Exec::memory_space> cut{find_halo(work, own_rows, own, places), {}, {}};
  const MatrixPart part{
      static_cast<NodeId>(partition.rows.back()), own.first, places.data(),
      [&](const double* values) { return with_halo(work, cut.halo, values, own.count); }};
  cut_in_two(exec, normalized<Real>(exec, own_rows, weights, norm, &part), own, places.data(), cut);
  return cut;
}

#define HOPFUSE_INSTANTIATE_TYPE(Exec, Real)                      \
  template CutMatrix<Real, Exec::memory_space> cut_at_halo<Real>( \
      const Exec&, const Partition&, const Csr&, const EdgeWeights<Exec::memory_space>&, Norm);
#define HOPFUSE_INSTANTIATE(Exec) \
  HOPFUSE_INSTANTIATE_TYPE(Exec, float) HOPFUSE_INSTANTIATE_TYPE(Exec, double)
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
