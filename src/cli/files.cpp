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

std::unique_ptr<hopfuse::OutputFile> open_output(const Context& context, const Input& input,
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
  auto output = std::make_unique<hopfuse::OutputFile>(path, context.terminal.progress());
  remove_on_signal(output->draft_path());
  return output;
}

void run_on_host(const Context& context, const Convert& convert) {
  const Kokkos::DefaultHostExecutionSpace host;
  const auto output = open_output(context, convert.input);
  write_and_report(host, context, *output, load(host, context, convert.input, {}));
}

template <class Exec>
void run(const Exec& exec, const Context& context, const Generate& generate) {
  const hopfuse::GraphShape shape = hopfuse::shape_like(generate.like, generate.scale);
  const auto output = open_output(context);
  const hopfuse::GenerateOptions options{generate.ids == "shuffled", generate.seed,
                                         context.terminal.progress()};
  write_and_report(exec, context, *output, hopfuse::generate(exec, shape, options));
}

#define HOPFUSE_INSTANTIATE(Exec) template void run(const Exec&, const Context&, const Generate&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace cli
