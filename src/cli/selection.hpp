#pragma once
// What the commands that sample have in common: from the selection flags to the library's call.

#include "cli/commands.hpp"
#include "hopfuse/dist/sample.hpp"

namespace cli {

/// The selection without its window and its roots' times, which need the graph. Refuses flags that
/// do not go together.
hopfuse::Selection check_flags(const SelectionFlags& flags);

struct Needs {
  bool features;
  /// The ids and times of the picked edges.
  bool edges;
  /// Blocks number the nodes of all roots together.
  bool roots_on_one_rank = false;
};

/// The graph of a file, indexed for a selection, with this rank's roots in the instance's memory.
template <class Exec>
struct Selected {
  using Space = typename Exec::memory_space;

  hopfuse::GraphFile<Space> file;
  std::optional<hopfuse::dist::PartitionedGraph<Space>> graph;
  /// Of all ranks.
  std::int64_t all_roots = 0;
  std::int64_t first_root = 0;
  hopfuse::detail::Array<hopfuse::NodeId, Exec> roots;
  hopfuse::detail::Array<hopfuse::Time, Exec> root_times;
  hopfuse::Selection selection;
  /// What the sampler is to tell of each edge.
  hopfuse::EdgeOutputs outputs;

  Selected(const Exec& exec, const Context& context, const Input& input,
           const SelectionFlags& flags, const Needs& needs);

  std::int64_t num_roots() const { return static_cast<std::int64_t>(roots.size()); }

  /// /roots, and the roots' times and the nodes' names if there are any.
  void write_roots(const Exec& exec, hopfuse::dist::SharedOutput& output) const;
  /// Draws them too.
  void write_samples(const Exec& exec, hopfuse::dist::SharedOutput& output) const;

  template <class View>
  void write_times(const Exec& exec, hopfuse::dist::SharedOutput& output, const std::string& name,
                   const View& times, const std::vector<std::int64_t>& shape = {}) const {
    output.write(exec, name, times, shape);
    if (output.file() != nullptr) output.file()->describe_times(name, file.time_scale, file.dated);
  }
};

}  // namespace cli
