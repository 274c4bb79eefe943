#pragma once

#include "cli/arguments.hpp"
#include "cli/terminal.hpp"
#include "hopfuse/dist/files.hpp"
#include "hopfuse/graph/symmetry.hpp"
#include "hopfuse/io.hpp"

namespace cli {

/// What every command is given.
struct Context {
  const Arguments& arguments;
  Terminal& terminal;
  const hopfuse::Ranks& ranks;

  /// The ranks that have different rows of the graph.
  hopfuse::Ranks owners() const { return arguments.partition ? ranks : hopfuse::Ranks(); }
};

hopfuse::dist::Conversion conversion_of(const Context& context, const Input& input);

template <class Exec>
void say_where_features_are(const Context& context, const Input& input,
                            const hopfuse::GraphFile<typename Exec::memory_space>& file) {
  if (!file.pinned_x) return;
  context.terminal.say(hopfuse::detail::concat(
      input.path, ": the features do not fit ",
      input.options.device_memory ? "--device-memory" : "the GPU",
      ", so they stay in pinned host memory; ", file.x_cache.rows(),
      " rows are cached, the sources of ", static_cast<int>(100 * file.x_cache.share_of_edges()),
      "% of the edges"));
}

/// Reads the parts of the graph that a command needs, and passes the reader's notes on.
template <class Exec>
hopfuse::GraphFile<typename Exec::memory_space> load(const Exec& exec, const Context& context,
                                                     const Input& input,
                                                     const hopfuse::Parts& parts) {
  hopfuse::ReadOptions options = input.options;
  options.parts = parts;
  options.progress = context.terminal.progress();
  hopfuse::detail::require(!options.device_memory || !hopfuse::detail::is_host<Exec>,
                           "--device-memory applies only to a GPU, but the backend is ",
                           Exec::name());
  auto file = hopfuse::dist::read_partition(exec, context.owners(), input.path, options,
                                            conversion_of(context, input));
  say_where_features_are<Exec>(context, input, file);
  for (const std::string& note : file.notes) context.terminal.say(input.path + ": " + note);
  return file;
}

template <class MemorySpace>
void require_features(const Input& input, const hopfuse::GraphFile<MemorySpace>& file) {
  hopfuse::detail::require(file.x.index() != 0, input.path,
                           ": it has no features; give them with --features");
}

/// Other tools read a directed graph the other way round.
template <class Exec>
void say_direction(const Exec& exec, const Context& context, const Input& input,
                   const hopfuse::Graph<typename Exec::memory_space>& graph) {
  if (input.options.undirected || hopfuse::is_symmetric(exec, graph, context.owners())) return;
  context.terminal.say(hopfuse::detail::concat(
      input.path, ": the graph is directed: ",
      input.options.reverse ? "with --reverse, an edge's source reads from its target, and "
                              "a matrix's column from its row"
                            : "an edge's target reads from its source, and a matrix's row "
                              "from its column; --reverse turns that"));
}

/// Opened before the work, so that a bad name is refused at once. It may not be one of the inputs.
hopfuse::dist::SharedOutput open_output(const Context& context, const Input& input = {},
                                        const std::string& other_input = "");

void write_names(const hopfuse::dist::SharedOutput& output, const std::vector<std::string>& names);

/// Says what was written, and where it was made. `size` is such as "10 x 4, computed".
void say_written(const Context& context, const std::string& size, const char* backend);

/// Reading and rewriting a file is work for the host, whatever the backend.
void run_on_host(const Context& context, const Info& info);
void run_on_host(const Context& context, const Convert& convert);

template <class Exec>
void run(const Exec& exec, const Context& context, const Generate& generate);
template <class Exec>
void run(const Exec& exec, const Context& context, const Aggregate& aggregate);
template <class Exec>
void run(const Exec& exec, const Context& context, const Sample& sample);
template <class Exec>
void run(const Exec& exec, const Context& context, const Propagate& propagate);
template <class Exec>
void run(const Exec& exec, const Context& context, const Train& train);
template <class Exec>
void run(const Exec& exec, const Context& context, const Predict& predict);

}  // namespace cli
