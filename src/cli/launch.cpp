#include "cli/launch.hpp"

#include <cstdlib>

#include "hopfuse/core/error.hpp"
#ifdef HOPFUSE_WITH_MPI
#include "hopfuse/dist/mpi.hpp"
#endif

namespace cli {
namespace {

/// The first of these environment variables that is set.
std::optional<long> from_environment(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* const value = std::getenv(name)) return std::strtol(value, nullptr, 10);
  }
  return std::nullopt;
}

bool can_use_ranks(const Arguments& arguments) {
  const auto* const train = std::get_if<Train>(&arguments.command);
  if (train == nullptr) return arguments.partition;
  const std::string& model = train->settings.at("model");
  return model == "nested-mean" || model == "sage";
}

void set_default(const char* name, int value) { setenv(name, std::to_string(value).c_str(), 0); }

}  // namespace

Launch::Launch(const Arguments& arguments, Terminal& terminal) {
  const auto rank =
      from_environment({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PALS_RANKID"});
  const auto told = from_environment({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
  if (!rank || told == 1) return;
  const long size = told.value_or(1);
  if (!can_use_ranks(arguments)) {
    if (*rank == 0 && size > 1) {
      terminal.say(
          hopfuse::detail::concat("each of the ", size,
                                  " processes does the whole job; ranks share only one with "
                                  "--partition, and the training of nested-mean and sage"));
    }
    return;
  }
#ifdef HOPFUSE_WITH_MPI
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  const hopfuse::dist::Communicator world(MPI_COMM_WORLD);
  ranks_ = world;
  rank_on_node_ = world.rank_on_node();
  processors_ = world.processors();
  if (world.rank() > 0) terminal.mute();
#else
  hopfuse::detail::require(size == 1, "this build has no MPI, so its ", size,
                           " processes cannot share the job");
#endif
}

Launch::~Launch() {
  ranks_ = {};
#ifdef HOPFUSE_WITH_MPI
  if (rank_on_node_) MPI_Finalize();
#endif
}

void Launch::take_share_of_node(int gpus) const {
  if (!rank_on_node_) return;
  if (!from_environment({"OMP_NUM_THREADS"})) set_default("KOKKOS_NUM_THREADS", processors_);
  if (gpus > 0 && !from_environment({"KOKKOS_MAP_DEVICE_ID_BY", "KOKKOS_VISIBLE_DEVICES",
                                     "KOKKOS_NUM_DEVICES"})) {
    set_default("KOKKOS_DEVICE_ID", *rank_on_node_ % gpus);
  }
}

}  // namespace cli
