#include "hopfuse/propagate/schedule.hpp"

#include <cmath>

#include "hopfuse/core/search.hpp"
#include "hopfuse/propagate/sort_tasks.hpp"
#include "hopfuse/propagate/tuning.hpp"

namespace hopfuse::detail {
namespace {

template <class Exec>
Tasks make_tasks(const Exec& exec, KeptArrays& arrays, int count) {
  return {arrays.make<Task>(exec, "tasks", count), count};
}

int batch_cost_for(const Machine& machine, const Csr& csr) {
  if (!machine.is_gpu) return tuning::cpu_batch;
  const EdgeId total = csr.edges + EdgeId{csr.rows} * tuning::task_cost;
  int cost = tuning::largest_gpu_batch;
  while (cost > tuning::smallest_gpu_batch &&
         total < EdgeId{cost} * machine.processors * tuning::batches_per_processor) {
    cost /= 2;
  }
  return cost;
}

struct RowCutter {
  Csr csr;
  Numbering numbering;
  int chunk;

  KOKKOS_INLINE_FUNCTION NodeId row(std::int64_t i) const {
    return numbering.order != nullptr ? numbering.order[i] : static_cast<NodeId>(i);
  }

  /// A huge row gets longer chunks, or joining them would take longer than one of them.
  KOKKOS_INLINE_FUNCTION int pieces(std::int64_t i) const {
    const EdgeId size = csr.degree(row(i));
    if (size <= chunk) return 1;
    return static_cast<int>(
        ceil_div(size, max<EdgeId>(chunk, static_cast<EdgeId>(::sqrt(static_cast<double>(size))))));
  }

  /// The row's tasks in the low half, and whether it is cut in the high half, for one scan of both.
  KOKKOS_INLINE_FUNCTION EdgeId operator()(std::int64_t i) const {
    const EdgeId count = pieces(i);
    return count + (count > 1 ? EdgeId{1} << 32 : 0);
  }
};

struct CutRows {
  Tasks products;
  Tasks joins;
};

template <class Exec>
CutRows cut_rows(const Exec& exec, const RowCutter& cutter, KeptArrays& for_products,
                 KeptArrays& for_joins) {
  const Csr csr = cutter.csr;
  require(csr.rows + csr.edges / cutter.chunk < max_nodes || cutter.chunk == max_nodes,
          "the matrix has ", csr.rows, " rows and ", csr.edges, " edges, which is more than ",
          max_nodes, " chunks");
  KeptArrays scratch;
  EdgeId* const before = scratch.make<EdgeId>(exec, "tasks", csr.rows + EdgeId{1});
  const EdgeId total = exclusive_sum("hopfuse::count_tasks", exec, csr.rows, cutter, before);
  const Tasks products = make_tasks(exec, for_products, static_cast<int>(total));
  const Tasks joins = make_tasks(exec, for_joins, static_cast<int>(total >> 32));
  parallel_for(
      "hopfuse::cut_rows", exec, csr.rows, KOKKOS_LAMBDA(std::int64_t i) {
        const NodeId row = cutter.row(i);
        const NodeId target =
            cutter.numbering.places != nullptr ? cutter.numbering.places[row] : row;
        const EdgeId size = csr.degree(row);
        const int pieces = cutter.pieces(i);
        const auto first_task = static_cast<int>(before[i]);
        const auto rows_cut = static_cast<int>(before[i] >> 32);
        const auto first_partial = static_cast<int>(first_task - (i - rows_cut));
        for (int p = 0; p < pieces; ++p) {
          const EdgeId begin = size * p / pieces;
          products(first_task + p) =
              Task{csr.offset(row) + begin, static_cast<int>(size * (p + 1) / pieces - begin),
                   pieces > 1 ? ~(first_partial + p) : target};
        }
        if (pieces > 1) joins(rows_cut) = Task{first_partial, pieces, target};
      });
  exec.fence();
  return {products, joins};
}

/// No task counts for more than a batch, so none of those is empty.
template <class Real, class Exec>
void cut_batches(const Exec& exec, KeptArrays& arrays, const Tasks& tasks, int batch_cost,
                 int task_cost, TaskList<Real>& list) {
  const int count = tasks.count;
  KeptArrays scratch;
  EdgeId* const before = scratch.make<EdgeId>(exec, "task costs", count + EdgeId{1});
  if (!is_host<Exec>) task_cost = max(task_cost, batch_cost / most_gpu_tasks);
  const auto cost = KOKKOS_LAMBDA(std::int64_t t) {
    return min<EdgeId>(EdgeId{tasks(t).size} + task_cost, batch_cost);
  };
  const EdgeId total = exclusive_sum("hopfuse::weigh_tasks", exec, count, cost, before);
  const auto batch_count = static_cast<int>(ceil_div<EdgeId>(total, batch_cost));
  Batch* const batches = arrays.make<Batch>(exec, "batches", batch_count + EdgeId{1});
  parallel_for(
      "hopfuse::cut_batches", exec, batch_count + EdgeId{1}, KOKKOS_LAMBDA(EdgeId b) {
        const int first = partition_point(count, [&](int t) { return before[t] < b * batch_cost; });
        int longest = 0;
        for (int t = first; t < count && before[t] < (b + 1) * batch_cost; ++t) {
          longest = max(longest, tasks(t).size);
        }
        batches[b] = Batch{first, longest};
      });
  exec.fence();
  list.tasks = tasks.data;
  list.batches = batches;
  list.batch_count = batch_count;
}

template <class Real, class Exec>
const Real* inverse_degrees(const Exec& exec, KeptArrays& arrays, const Csr& csr,
                            const NodeId* places) {
  Real* const scales = arrays.make<Real>(exec, "row scales", csr.rows);
  parallel_for(
      "hopfuse::invert_degrees", exec, csr.rows, KOKKOS_LAMBDA(std::int64_t v) {
        scales[places != nullptr ? places[v] : v] = 1 / static_cast<Real>(max(csr.degree(v), 1));
      });
  return scales;
}

/// Copies the edges into quads, and points the tasks there. Without `ids` each is its own position.
template <class Real, class Exec>
TaskList<Real> in_quads(const Exec& exec, KeptArrays& arrays, const Tasks& tasks, const NodeId* ids,
                        const Real* values, const NodeId* places) {
  const int count = tasks.count;
  KeptArrays scratch;
  EdgeId* const before = scratch.make<EdgeId>(exec, "task quads", count + EdgeId{1});
  const auto quads = KOKKOS_LAMBDA(std::int64_t t) {
    return ceil_div<EdgeId>(tasks(t).size, quad);
  };
  const EdgeId total = exclusive_sum("hopfuse::count_quads", exec, count, quads, before);
  // With one to spare, since the kernel reads a quad even where a batch has none.
  NodeId* const new_ids = arrays.make<NodeId>(exec, "planned ids", (total + 1) * quad);
  Real* const new_values =
      values != nullptr ? arrays.make<Real>(exec, "planned values", total * quad) : nullptr;
  const EdgeId run = is_host<Exec> ? 1024 : 1;
  parallel_for(
      "hopfuse::copy_quads", exec, ceil_div(total, run), KOKKOS_LAMBDA(EdgeId item) {
        int t = partition_point(count, [&](int i) { return before[i + 1] <= item * run; });
        for (EdgeId q = item * run; q < min((item + 1) * run, total); ++q) {
          while (before[t + 1] <= q) ++t;
          const Task task = tasks(t);
          for (int i = 0; i < quad; ++i) {
            const EdgeId j = (q - before[t]) * quad + i;
            NodeId id = no_node;
            if (j < task.size)
              id = ids != nullptr ? ids[task.first + j] : static_cast<NodeId>(task.first + j);
            new_ids[q * quad + i] = places != nullptr && id != no_node ? places[id] : id;
            if (values != nullptr)
              new_values[q * quad + i] = id != no_node ? values[task.first + j] : 0;
          }
        }
      });
  parallel_for(
      "hopfuse::move_tasks", exec, count,
      KOKKOS_LAMBDA(std::int64_t t) { tasks(t).first = before[t] * quad; });
  exec.fence();
  return {new_ids, new_values};
}

template <class Exec>
int count_wide(const Exec& exec, const Tasks& tasks) {
  const std::int64_t count = tasks.count;
  const auto is_narrow = KOKKOS_LAMBDA(std::int64_t t) {
    return tasks(t).size < tuning::block_row;
  };
  return static_cast<int>(
      find_first("hopfuse::find_wide_rows", exec, count, is_narrow).value_or(count));
}

}  // namespace

template <class Real, class Exec>
Schedule<Real> make_schedule(const Exec& exec, const SparseMatrix<Real>& matrix,
                             Algorithm algorithm, const Numbering& numbering) {
  const Csr& csr = matrix.csr;
  Schedule<Real> schedule;
  schedule.rows = csr.rows;
  schedule.columns = csr.columns;
  if (csr.rows == 0) return schedule;
  KeptArrays& arrays = schedule.arrays;
  const Machine machine = machine_of(exec);
  const int batch_cost = batch_cost_for(machine, csr);
  const bool cuts = algorithm == Algorithm::split || algorithm == Algorithm::automatic;
  const int chunk =
      cuts ? max(2 * batch_cost, tuning::shortest_chunk) : static_cast<int>(max_nodes);
  const bool sorts =
      algorithm == Algorithm::binned || (algorithm == Algorithm::automatic && machine.is_gpu);
  const bool copies_edges = machine.is_gpu || numbering.places != nullptr;
  if (!copies_edges) arrays = matrix.arrays;
  KeptArrays scratch;
  const auto [unsorted, joins] =
      cut_rows(exec, RowCutter{csr, numbering, chunk}, sorts ? scratch : arrays, arrays);
  const Tasks tasks = sorts ? make_tasks(exec, arrays, unsorted.count) : unsorted;
  if (algorithm == Algorithm::binned) {
    sort_by_length(exec, unsorted, tasks);
  } else if (sorts) {
    sort_windows_by_length(exec, unsorted, tasks);
  }
  if (copies_edges) {
    schedule.products =
        in_quads(exec, arrays, tasks, csr.neighbors, matrix.values, numbering.places);
  } else {
    schedule.products = {csr.neighbors, matrix.values};
  }
  cut_batches(exec, arrays, tasks, batch_cost,
              algorithm == Algorithm::row ? batch_cost : tuning::task_cost, schedule.products);
  if (algorithm == Algorithm::binned && machine.is_gpu)
    schedule.products.wide_batches = count_wide(exec, tasks);
  if (joins.count > 0) {
    schedule.partial_rows = tasks.count - csr.rows + joins.count;
    schedule.joins = in_quads<Real>(exec, arrays, joins, nullptr, nullptr, nullptr);
    cut_batches(exec, arrays, joins, machine.is_gpu ? tuning::smallest_gpu_batch : batch_cost,
                tuning::task_cost, schedule.joins);
  }
  if (matrix.averages)
    schedule.scales = inverse_degrees<Real>(exec, arrays, matrix.counted(), numbering.places);
  exec.fence();
  return schedule;
}

#define HOPFUSE_INSTANTIATE(Exec)                                                              \
  template Schedule<float> make_schedule(const Exec&, const SparseMatrix<float>&, Algorithm,   \
                                         const Numbering&);                                    \
  template Schedule<double> make_schedule(const Exec&, const SparseMatrix<double>&, Algorithm, \
                                          const Numbering&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
