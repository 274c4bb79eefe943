#include "hopfuse/dist/mpi.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "hopfuse/core/error.hpp"
#ifdef _OPENMP
#include <omp.h>
#endif
#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace hopfuse::dist {
namespace {

using detail::InFlight;
using detail::Message;

/// MPI counts in ints, so longer messages go in pieces.
constexpr std::int64_t longest_piece = 1 << 30;

bool is_cuda_aware() {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  return MPIX_Query_cuda_support() == 1;
#elif defined(CRAY_MPICH_VERSION)
  const char* const enabled = std::getenv("MPICH_GPU_SUPPORT_ENABLED");
  return enabled != nullptr && std::string_view(enabled) == "1";
#elif defined(MPIX_GPU_SUPPORT_CUDA)
  int supported = 0;
  MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported);
  return supported != 0;
#else
  return false;
#endif
}

class Requests {
 public:
  Requests() = default;
  Requests(const Requests&) = delete;
  Requests& operator=(const Requests&) = delete;
  ~Requests() { MPI_Waitall(static_cast<int>(all_.size()), all_.data(), MPI_STATUSES_IGNORE); }

  /// Calls post(first, count, request) for each piece.
  template <class Post>
  void add(std::int64_t count, std::int64_t most, const Post& post) {
    for (std::int64_t first = 0; first < count; first += most) {
      post(first, static_cast<int>(std::min(most, count - first)), &all_.emplace_back());
    }
  }

 private:
  std::vector<MPI_Request> all_;
};

class Mpi final : public detail::Transport {
 public:
  explicit Mpi(MPI_Comm callers) {
    int running = 0;
    MPI_Initialized(&running);
    detail::require(running != 0, "MPI is not initialised");
    detail::require(callers != MPI_COMM_NULL, "the communicator is MPI_COMM_NULL");
    MPI_Comm_dup(callers, &own_);
    // With the network broken, no other way would reach every rank.
    MPI_Comm_set_errhandler(own_, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(own_, &rank);
    MPI_Comm_size(own_, &size);
    reaches_gpu_memory = is_cuda_aware();
  }

  ~Mpi() override {
    int ended = 0;
    MPI_Finalized(&ended);
    if (ended == 0) MPI_Comm_free(&own_);
  }

  void all_to_all(const void* sent, void* received, int bytes) override {
    MPI_Alltoall(sent, bytes, MPI_BYTE, received, bytes, MPI_BYTE, own_);
  }

  InFlight start(const std::vector<Message>& sent, const std::vector<Message>& received) override {
    const auto requests = std::make_shared<Requests>();
    const auto post_all = [&](const std::vector<Message>& messages, const auto& post) {
      for (const Message& message : messages) {
        requests->add(message.bytes, longest_piece,
                      [&](std::int64_t first, int count, MPI_Request* request) {
                        post(static_cast<char*>(message.data) + first, count, MPI_BYTE,
                             message.peer, 0, own_, request);
                      });
      }
    };
    post_all(received, MPI_Irecv);
    post_all(sent, MPI_Isend);
    return requests;
  }

  InFlight start_sum(float* values, std::int64_t count) override {
    const auto requests = std::make_shared<Requests>();
    requests->add(count, longest_piece / sizeof(float),
                  [&](std::int64_t first, int length, MPI_Request* request) {
                    MPI_Iallreduce(MPI_IN_PLACE, values + first, length, MPI_FLOAT, MPI_SUM, own_,
                                   request);
                  });
    return requests;
  }

 private:
  MPI_Comm own_ = MPI_COMM_NULL;
};

/// A processor that several ranks may use counts for each in part.
int share_of_processors(MPI_Comm node) {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
#ifdef _OPENMP
  // A runtime that binds threads has narrowed this one's processors to its first place.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cpus(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cpus.data());
    for (const int cpu : cpus) CPU_SET(cpu, &allowed);
  }
#endif
  std::vector<int> users(CPU_SETSIZE);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) users[cpu] = CPU_ISSET(cpu, &allowed) ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, users.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, node);
  double share = 1e-6;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu)
    share += CPU_ISSET(cpu, &allowed) ? 1.0 / users[cpu] : 0;
  return std::max(static_cast<int>(share), 1);
}

}  // namespace

Communicator::Communicator(MPI_Comm communicator) : Ranks(std::make_unique<Mpi>(communicator)) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, rank(), MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &rank_on_node_);
  processors_ = share_of_processors(node);
  MPI_Comm_free(&node);
}

}  // namespace hopfuse::dist
