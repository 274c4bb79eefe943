#pragma once

#include "cli/arguments.hpp"
#include "cli/terminal.hpp"
#include "hopfuse/graph/symmetry.hpp"
#include "hopfuse/io.hpp"

namespace cli {

/// What every command is given.
struct Context {
  const Arguments& arguments;
  Terminal& terminal;
};

/// Reads the parts of the graph that a command needs, and passes the reader's notes on.
template <class Exec>
hopfuse::GraphFile<typename Exec::memory_space> load(const Exec& exec, const Context& context,
                                                     const Input& input,
                                                     const hopfuse::Parts& parts) {
  hopfuse::ReadOptions options = input.options;
  options.parts = parts;
  options.progress = context.terminal.progress();
  auto file = hopfuse::read_graph(exec, input.path, options);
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
  if (input.options.undirected || hopfuse::is_symmetric(exec, graph)) return;
  context.terminal.say(hopfuse::detail::concat(
      input.path, ": the graph is directed: ",
      input.options.reverse ? "with --reverse, an edge's source reads from its target, and "
                              "a matrix's column from its row"
                            : "an edge's target reads from its source, and a matrix's row "
                              "from its column; --reverse turns that"));
}

/// Opened before the work, so that a bad name is refused at once. It may not be one of the inputs.
std::unique_ptr<hopfuse::OutputFile> open_output(const Context& context, const Input& input = {},
                                                 const std::string& other_input = "");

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
