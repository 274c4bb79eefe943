#pragma once
// The rows of other ranks that a rank's edges read, and its matrix cut in two by them.

#include "hopfuse/dist/partition.hpp"
#include "hopfuse/graph/matrix.hpp"

namespace hopfuse::detail {

template <class MemorySpace>
struct Halo {
  /// From the owners to the readers, each of which gets its rows in order of id.
  Traffic traffic;
  /// The rank's own rows that go out.
  Kokkos::View<NodeId*, Kokkos::LayoutRight, MemorySpace> sent_rows;

  std::int64_t size() const { return traffic.received.back(); }
};

template <class Real, class MemorySpace>
struct CutMatrix {
  Halo<MemorySpace> halo;
  /// Their columns are the rank's own rows of x, and the rows of the halo.
  SparseMatrix<Real> own;
  SparseMatrix<Real> far;
};

/// Collective.
template <class Real, class Exec>
CutMatrix<Real, typename Exec::memory_space> cut_at_halo(
    const Exec& exec, const Partition& partition, const Csr& own_rows,
    const EdgeWeights<typename Exec::memory_space>& weights, Norm norm);

}  // namespace hopfuse::detail
