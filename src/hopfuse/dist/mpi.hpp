#pragma once

#include <mpi.h>

#include "hopfuse/core/ranks.hpp"

namespace hopfuse::dist {

/// The ranks of the caller's communicator. hopfuse talks on a duplicate of it, from the calling
/// thread alone. It must be destroyed, with all that was made from it, before MPI_Finalize.
class Communicator : public Ranks {
 public:
  /// Collective. Throws Error unless MPI is running.
  explicit Communicator(MPI_Comm communicator);

  /// Among the ranks of this node, by which to choose a GPU before Kokkos::initialize.
  int rank_on_node() const { return rank_on_node_; }
  /// This rank's share of the processors that it may run on, and at least 1.
  int processors() const { return processors_; }

 private:
  int rank_on_node_ = 0;
  int processors_ = 1;
};

}  // namespace hopfuse::dist
