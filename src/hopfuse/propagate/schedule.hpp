#pragma once
// A product is a list of tasks, each a run of one row's edges, in batches of equal cost. The
// algorithms and the node orders differ only in that list, so one kernel serves them all.

#include "hopfuse/core/machine.hpp"
#include "hopfuse/propagate/options.hpp"

namespace hopfuse::detail {

struct alignas(16) Task {
  EdgeId first;
  int size;
  /// A row of the output or, if negative, the complement of a row of partial results.
  int target;
};

struct alignas(8) Batch {
  int first_task;
  int longest;
};

/// On a GPU each task's ids and values are copied in the order of the tasks, and padded with
/// no_node to whole quads, which one load reads.
inline constexpr int quad = 4;

/// In one batch: each lane of its warp holds one.
inline constexpr int most_gpu_tasks = 32;

/// One launch.
template <class Real>
struct TaskList {
  const NodeId* ids = nullptr;
  /// Null if all are 1.
  const Real* values = nullptr;
  const Task* tasks = nullptr;
  /// With one more, which tells where the last ends.
  const Batch* batches = nullptr;
  int batch_count = 0;
  /// So many batches at the start are a single task that is worth a whole block.
  int wide_batches = 0;
};

template <class Real>
struct Schedule {
  NodeId rows = 0;
  NodeId columns = 0;
  /// Null, or a factor for each row of the output.
  const Real* scales = nullptr;
  TaskList<Real> products;
  /// Joins the partial results of the rows that were cut.
  TaskList<Real> joins;
  int partial_rows = 0;
  KeptArrays arrays;
};

/// A node order as a product sees it. Each may be null.
struct Numbering {
  /// The rows in the order in which to work on them.
  const NodeId* order = nullptr;
  /// Each node's row in x and y.
  const NodeId* places = nullptr;
};

template <class Real, class Exec>
Schedule<Real> make_schedule(const Exec& exec, const SparseMatrix<Real>& matrix,
                             Algorithm algorithm, const Numbering& numbering);

}  // namespace hopfuse::detail
