#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/launch.hpp"
#include "hopfuse/io/text/words.hpp"

namespace {

using hopfuse::detail::lower_case;

template <class Exec>
void run_command(const cli::Context& context) {
  std::visit(
      [&](const auto& command) {
        using Command = std::decay_t<decltype(command)>;
        if constexpr (std::is_same_v<Command, cli::Info> || std::is_same_v<Command, cli::Convert>) {
          cli::run_on_host(context, command);
        } else {
          cli::run(Exec(), context, command);
        }
      },
      context.arguments.command);
}

using Runner = void (*)(const cli::Context&);

Runner choose_backend(const std::string& wanted) {
  // From the slowest to the fastest.
#define HOPFUSE_LIST(Exec) {lower_case(Exec::name()), run_command<Exec>},
  const std::vector<std::pair<std::string, Runner>> backends{
      HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_LIST)};
  std::string names;
  for (const auto& backend : backends) {
    if (backend.first == wanted) return backend.second;
    names.append(names.empty() ? "" : ", ").append(backend.first);
  }
  hopfuse::detail::require(wanted.empty(), "--backend ", wanted, ": this build has only ", names);
  return backends.back().second;
}

void run(const cli::Context& context, const cli::Launch& launch) {
  const Runner runner = choose_backend(context.arguments.backend);
  int devices = 0;
#ifdef KOKKOS_ENABLE_CUDA
  const cudaError_t status = cudaGetDeviceCount(&devices);
  hopfuse::detail::require(status == cudaSuccess && devices > 0,
                           "this is a CUDA build, which cannot start without a GPU (",
                           cudaGetErrorString(status), "); use a CPU build here");
#endif
  // Kokkos's own settings differ between versions, and its environment variables do not.
  setenv("KOKKOS_DISABLE_WARNINGS", "1", 0);
  if (context.arguments.backend == "serial") setenv("KOKKOS_NUM_THREADS", "1", 1);
  launch.take_share_of_node(devices);
  const Kokkos::ScopeGuard kokkos;
  runner(context);
}

}  // namespace

int main(int argc, char** argv) {
  cli::Terminal terminal;
  std::optional<cli::Launch> launch;
  int status = 2;
  std::string message;
  try {
    if (const auto arguments = cli::parse_arguments(argc, argv)) {
      const hopfuse::Ranks& ranks = launch.emplace(*arguments, terminal).ranks();
      ranks.together([&] { run({*arguments, terminal, ranks}, *launch); });
    }
    return 0;
  } catch (const hopfuse::Error& error) {
    message = error.what();
  } catch (const std::bad_alloc&) {
    message = "not enough memory";
  } catch (const std::exception& error) {
    message = error.what();
    status = 1;
  }
  if (!launch || launch->ranks().rank() == launch->ranks().failed_rank())
    terminal.say_error(message);
  launch.reset();
  // After a failed write, HDF5 1.10 crashes in its own clean-up at exit.
  std::_Exit(status);
}
