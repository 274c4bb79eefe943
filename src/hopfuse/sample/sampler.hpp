#pragma once

#include "hopfuse/sample/request.hpp"
#include "hopfuse/sample/rule.hpp"

namespace hopfuse::detail {

/// One call's checked request, its workspace, and what its kernels have in common.
template <class Exec>
struct Sampler : Launcher<Exec> {
  const Request& request;
  Workspace<Exec> workspace;
  Rule rule;

  /// Throws Error before anything is written.
  Sampler(const Exec& instance, const Request& asked);

  TimedRows roots(std::int64_t first = 0, std::int64_t most = max_nodes) const;
  bool gives_nodes_times() const { return request.selection.time.gives_nodes_times(); }
};

/// The most picks that a row can have at a hop.
inline int most_picks(const Selection& selection, const DegreeStatistics& degrees, int hop) {
  return UniformDraw{selection.replace}.picks(degrees.max_degree, selection.fanouts[hop]);
}

}  // namespace hopfuse::detail
