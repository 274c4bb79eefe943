#pragma once

#include "cli/arguments.hpp"
#include "cli/terminal.hpp"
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

}  // namespace cli
