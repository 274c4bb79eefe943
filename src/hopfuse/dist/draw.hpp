#pragma once
// Hops on a partitioned graph: each node goes to the owner of its row, and its picks come back.

#include "hopfuse/aggregate/graph_model.hpp"
#include "hopfuse/dist/route.hpp"
#include "hopfuse/dist/tuning.hpp"
#include "hopfuse/sample/hop.hpp"
#include "hopfuse/sample/samples.hpp"

namespace hopfuse::detail {

/// Contiguous nodes of the whole graph. `times` is null on every rank or on none.
struct Parents {
  const NodeId* nodes;
  const Time* times;
  std::int64_t count;
};

/// The picks of some parents, without gaps and in their order.
struct Drawn {
  int* starts;
  std::int64_t count;
  Picks picks;

  Parents as_parents() const { return {picks.nodes, picks.node_times, count}; }
};

/// Every member is collective.
template <class Exec>
class SharedSampler {
 public:
  /// Throws Error unless the ranks agree on the selection and on `rest`, which stands for the
  /// call's other arguments.
  SharedSampler(const Exec& exec, const dist::PartitionedGraph<typename Exec::memory_space>& graph,
                const Request& request, const std::array<std::int64_t, 4>& rest);

  /// Empty on every rank if any would hold more than `limit` picks.
  std::optional<Drawn> draw(int hop, const Parents& parents, EdgeOutputs outputs,
                            std::int64_t limit = max_nodes) const;

  /// Consecutive hops from `first`, each from the picks of the one before.
  std::optional<std::vector<Drawn>> draw_hops(int first, int end, const Parents& parents,
                                              EdgeOutputs outputs, std::int64_t limit) const;

  /// A run of the caller's roots. Not collective.
  Parents roots(std::int64_t first, std::int64_t count) const;

  /// Calls attempt(first, count, limit) for runs of up to `most` of this rank's items, as often as
  /// the others do. Where that returns false, fewer are tried.
  template <class Attempt>
  void in_rounds(std::int64_t items, std::int64_t most, const Attempt& attempt) const {
    std::int64_t size = most;
    std::int64_t done = 0;
    while (const std::int64_t longest = work.ranks().max(items - done)) {
      work.pool.start_round(work.exec());
      size = min(size, longest);
      const std::int64_t count = ceil_div(items - done, ceil_div(longest, size));
      if (attempt(done, count, size > 1 ? 4 * round().picks : max_nodes)) {
        done += count;
        size = min(size + size / 4 + 1, most);
      } else {
        size /= 2;
      }
    }
  }

  static constexpr tuning::Round round() {
    return is_host<Exec> ? tuning::cpu_round : tuning::gpu_round;
  }
  /// The likely leaves of a tree over those hops. Not collective.
  double expected_leaves(int first, int end) const;

 private:
  Request request_;

 public:
  Sampler<Exec> sampler;
  const Work<Exec> work;

 private:
  GraphModel model_;
};

}  // namespace hopfuse::detail
