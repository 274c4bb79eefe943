#include "hopfuse/dist/partial_sums.hpp"

#include "hopfuse/aggregate/gather_lists.hpp"

namespace hopfuse::detail {
namespace {

/// The lists cut by owner, without the empty parts, in order of owner.
struct Parts {
  int* sizes;
  Starts starts;
  /// For each list, the number of its part on each rank, or no_node.
  NodeRuns of_lists;
};

template <class Exec>
Parts cut_by_owner(const Work<Exec>& work, const int* counts, std::int64_t lists, bool* is_empty) {
  const int ranks = work.ranks().size();
  int* const numbers = work.template take<int>(ranks * lists + 1);
  parallel_for(
      "hopfuse::find_parts", work.exec(), ranks * lists,
      KOKKOS_LAMBDA(std::int64_t i) { numbers[i] = static_cast<int>(counts[i] > 0); });
  write_running_sum(work, numbers, ranks * lists, numbers);
  int* const sizes = work.template take<int>(ranks * lists);
  NodeId* const parts = work.template take<NodeId>(ranks * lists);
  int* const starts = work.template take<int>(lists + 1);
  parallel_for(
      "hopfuse::number_parts", work.exec(), lists + 1, KOKKOS_LAMBDA(std::int64_t list) {
        starts[list] = static_cast<int>(list * ranks);
        if (list == lists) return;
        int leaves = 0;
        for (int r = 0; r < ranks; ++r) {
          const int count = counts[r * lists + list];
          const int number = numbers[r * lists + list];
          parts[list * ranks + r] = count > 0 ? number : no_node;
          if (count > 0) sizes[number] = count;
          leaves += count;
        }
        if (is_empty != nullptr) is_empty[list] = leaves == 0;
      });
  Starts firsts(ranks + 1);
  for (int r = 0; r <= ranks; ++r) firsts[r] = r * lists;
  return {sizes, values_at(work, numbers, firsts), {parts, ranks * lists, starts, lists}};
}

/// Reduces as many lists, from `first` on, as the task has rows.
template <class Exec, class Scalar, class Real>
void gather_runs(const Work<Exec>& work, const NodeRuns& runs, const Real* weights,
                 std::int64_t first, bool take_max, const GatherTask<Scalar>& task) {
  const std::int64_t count = task.to.rows;
  if (count == 0) return;
  Stage stage;
  stage.whole_rows = true;
  stage.hops.depth = 1;
  stage.hops.fanouts[0] =
      static_cast<int>(min<std::int64_t>(ceil_div(runs.size, runs.count), max_fanout));
  // The lists belong to no nodes, so each names node 0, which the first start is.
  const Rows rows({runs.starts, count, 0}, 1);
  gather_lists(work.launcher, stage, count,
               WholeRowLists<Real>{
                   {}, {nullptr, runs.nodes}, rows, nullptr, nullptr, runs.starts + first, weights},
               take_max, task);
}

}  // namespace

template <class Exec, class Scalar>
void reduce_over_ranks(const Work<Exec>& work, const NodeRuns& lists, const RealOf<Scalar>* weights,
                       const SpreadRows<Scalar>& from, bool take_max,
                       const MatrixRef<RealOf<Scalar>>& to, bool* is_empty) {
  using Real = RealOf<Scalar>;
  const Ranks& ranks = work.ranks();
  const Route route = route_to_owners(work, from.owners, lists);
  const Parts parts = cut_by_owner(work, route.counts, lists.count, is_empty);
  const Traffic leaf_traffic = Traffic::of(ranks, route.starts);
  const Traffic part_traffic = Traffic::of(ranks, parts.starts);
  Exchange<Exec> questions(work.exec(), ranks);
  const NodeId* const ids = send(work, questions, leaf_traffic, route.ids);
  const Real* const coefficients =
      weights != nullptr ? send_along(work, questions, route, leaf_traffic, weights, lists.size)
                         : nullptr;
  const int* const sizes = send(work, questions, part_traffic, parts.sizes);
  questions.run();

  const Starts& asked = part_traffic.received;
  const NodeRuns work_in{ids, leaf_traffic.received.back(), running_sum(work, sizes, asked.back()),
                         asked.back()};
  const std::int64_t pitch = row_pitch<Real>(to.columns);
  const auto take_rows = [&](std::int64_t rows) {
    // A GPU reads row 0 in place of a missing part, even if all are missing.
    Real* const data = work.template take<Real>(max<std::int64_t>(rows, 1) * pitch);
    return MatrixRef<Real>{data, rows, to.columns, pitch};
  };
  const MatrixRef<Real> for_others = take_rows(asked.back());
  const MatrixRef<Real> partial = take_rows(parts.starts.back());
  const auto reduce = [&](std::int64_t first, std::int64_t end, const MatrixRef<Real>& into,
                          std::int64_t row) {
    gather_runs(work, work_in, coefficients, first, take_max,
                GatherTask<Scalar>{from.own, into.row_block(row, end - first), false, from.cache});
  };
  const int own = ranks.rank();
  reduce(0, asked[own], for_others, 0);
  reduce(asked[own + 1], asked.back(), for_others, asked[own + 1]);
  Exchange<Exec> answers(work.exec(), ranks);
  answers.add_others(part_traffic.back(), for_others.data, partial.data, pitch);
  answers.start();
  reduce(asked[own], asked[own + 1], partial, parts.starts[own]);
  answers.finish();

  gather_runs(work, parts.of_lists, static_cast<const Real*>(nullptr), 0, take_max,
              GatherTask<Real>{partial.as_const(), to, false});
}

#define HOPFUSE_INSTANTIATE_TYPE(Exec, Scalar)                                               \
  template void reduce_over_ranks(const Work<Exec>&, const NodeRuns&, const RealOf<Scalar>*, \
                                  const SpreadRows<Scalar>&, bool,                           \
                                  const MatrixRef<RealOf<Scalar>>&, bool*);
#define HOPFUSE_INSTANTIATE(Exec) HOPFUSE_FOR_EACH_FEATURE_TYPE(HOPFUSE_INSTANTIATE_TYPE, Exec)
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
