#pragma once
// All that hopfuse needs of a network. dist/mpi.cpp has it on MPI.

#include <cstdint>
#include <memory>
#include <vector>

namespace hopfuse::detail {

struct Message {
  int peer;
  void* data;
  std::int64_t bytes;
};

/// Communication that has been started. Its destructor waits for it.
using InFlight = std::shared_ptr<const void>;

class Transport {
 public:
  int rank = 0;
  int size = 1;
  bool reaches_gpu_memory = false;

  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// Each buffer has that many bytes for each rank.
  virtual void all_to_all(const void* sent, void* received, int bytes) = 0;
  /// Messages between two ranks match in their order.
  virtual InFlight start(const std::vector<Message>& sent,
                         const std::vector<Message>& received) = 0;
  /// Replaces the values by their sums over the ranks.
  virtual InFlight start_sum(float* values, std::int64_t count) = 0;
};

}  // namespace hopfuse::detail
