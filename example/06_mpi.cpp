// A graph that is partitioned over the ranks of your communicator.

#include <hopfuse/dist.hpp>
#include <iostream>

using Exec = Kokkos::DefaultExecutionSpace;
using Space = Exec::memory_space;
using Matrix = Kokkos::View<float**, Kokkos::LayoutRight, Space>;

bool aggregate_on_ring(MPI_Comm communicator) {
  const Exec exec;
  const hopfuse::dist::Communicator ranks(communicator);
  constexpr int own = 1000;
  const int first = ranks.rank() * own;
  const int all = ranks.size() * own;

  // This rank's rows and their features. Neighbours and roots have the whole graph's ids.
  const Kokkos::View<int*, Space> offsets("offsets", own + 1);
  const Kokkos::View<int*, Space> neighbors("neighbors", own);
  const Kokkos::View<int*, Space> roots("roots", own);
  const Matrix x("x", own, 1);
  const Matrix out("out", own, 1);
  Kokkos::parallel_for(
      "fill", Kokkos::RangePolicy<Exec>(exec, 0, own), KOKKOS_LAMBDA(int i) {
        offsets(i + 1) = i + 1;
        neighbors(i) = (first + i + 1) % all;
        roots(i) = first + i;
        x(i, 0) = static_cast<float>(first + i);
      });

  // Both calls are collective, and an error on one rank throws on all.
  const hopfuse::dist::PartitionedGraph graph(ranks,
                                              hopfuse::Graph<Space>(exec, offsets, neighbors, all));
  hopfuse::dist::sample_aggregate(exec, graph, x, roots, out, {{15, 10}, 0});

  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), out);
  std::cout << "Two hops from node " << first + own - 1 << " is " << result(own - 1, 0) << "\n";
  return result(own - 1, 0) == static_cast<float>((first + own + 1) % all);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool right = aggregate_on_ring(MPI_COMM_WORLD);
  Kokkos::finalize();
  MPI_Finalize();
  return right ? 0 : 1;
}
