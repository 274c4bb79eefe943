#pragma once
// Whether this process is one of several ranks, and what that changes before Kokkos starts.

#include <optional>

#include "cli/arguments.hpp"
#include "cli/terminal.hpp"
#include "hopfuse/core/ranks.hpp"

namespace cli {

class Launch {
 public:
  /// Starts MPI only if a launcher started several processes and the command can use ranks.
  Launch(const Arguments& arguments, Terminal& terminal);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  const hopfuse::Ranks& ranks() const { return ranks_; }
  /// Shares the node's processors and GPUs among its ranks, unless the user has.
  void take_share_of_node(int gpus) const;

 private:
  hopfuse::Ranks ranks_;
  /// Set if MPI was started.
  std::optional<int> rank_on_node_;
  int processors_ = 0;
};

}  // namespace cli
