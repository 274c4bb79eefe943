// The commands that make graph files.

#include <filesystem>

#include "cli/commands.hpp"
#include "hopfuse/graph/generate.hpp"

namespace cli {
namespace {

template <class Exec>
void write_and_report(const Exec& exec, const Context& context, hopfuse::OutputFile& output,
                      const hopfuse::Dataset<typename Exec::memory_space>& data) {
  output.write_graph(exec, data);
  output.commit();
  context.terminal.say(hopfuse::detail::concat("wrote ", context.arguments.output, ": ",
                                               data.graph.num_nodes(), " nodes, ",
                                               data.graph.num_edges(), " edges"));
}

}  // namespace

hopfuse::dist::SharedOutput open_output(const Context& context, const Input& input,
                                        const std::string& other_input) {
  const std::string& path = context.arguments.output;
  for (const std::string& place :
       {input.path, input.options.features, input.options.labels, other_input}) {
    for (const std::string& file : {place, place.substr(0, place.rfind(':'))}) {
      std::error_code ignored;
      hopfuse::detail::require(!std::filesystem::equivalent(file, path, ignored), path,
                               ": the output would replace an input; choose another name");
    }
  }
  hopfuse::dist::SharedOutput output(context.ranks, path, context.terminal.progress());
  if (output.file() != nullptr) remove_on_signal(Draft::output, output.file()->draft_path());
  return output;
}

hopfuse::dist::Conversion conversion_of(const Context& context, const Input& input) {
  const std::string& output = context.arguments.output;
  return {
      output.empty() ? "hopfuse" : output, [&](const std::string& draft) {
        remove_on_signal(Draft::converted_graph, draft);
        context.terminal.say(
            input.path + ": rank 0 first converts it whole; hopfuse convert would do that once");
      }};
}

void write_names(const hopfuse::dist::SharedOutput& output, const std::vector<std::string>& names) {
  if (output.file() != nullptr && !names.empty())
    output.file()->write_strings("/node_names", names);
}

void say_written(const Context& context, const std::string& size, const char* backend) {
  using hopfuse::detail::concat;
  const int ranks = context.ranks.size();
  context.terminal.say(concat("wrote ", context.arguments.output, ": ", size, " on ", backend,
                              ranks > 1 ? concat(" by ", ranks, " ranks") : ""));
}

void run_on_host(const Context& context, const Convert& convert) {
  const Kokkos::DefaultHostExecutionSpace host;
  const auto output = open_output(context, convert.input);
  write_and_report(host, context, *output.file(), load(host, context, convert.input, {}));
}

template <class Exec>
void run(const Exec& exec, const Context& context, const Generate& generate) {
  const hopfuse::GraphShape shape = hopfuse::shape_like(generate.like, generate.scale);
  const auto output = open_output(context);
  const hopfuse::GenerateOptions options{generate.ids == "shuffled", generate.seed,
                                         context.terminal.progress()};
  write_and_report(exec, context, *output.file(), hopfuse::generate(exec, shape, options));
}

#define HOPFUSE_INSTANTIATE(Exec) template void run(const Exec&, const Context&, const Generate&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace cli
