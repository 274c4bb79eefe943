// The fused call and its gradient, on Views that you own.

#include <cmath>
#include <hopfuse/hopfuse.hpp>
#include <iostream>

using Exec = Kokkos::DefaultExecutionSpace;
using Space = Exec::memory_space;

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  constexpr int nodes = 10'000;
  constexpr int degree = 20;
  constexpr int width = 64;
  constexpr int batch = 256;
  constexpr std::uint64_t step = 0;

  // Row v lists the nodes that v reads from: here the next 20 on a ring.
  const Kokkos::View<int*, Space> offsets("offsets", nodes + 1);
  const Kokkos::View<int*, Space> neighbors("neighbors", nodes * degree);
  const Kokkos::View<int*, Space> roots("roots", batch);
  // Any layout works, and row-major is the fast one.
  using Matrix = Kokkos::View<float**, Kokkos::LayoutRight, Space>;
  const Matrix x("x", nodes, width);
  const Matrix grad_x("grad_x", nodes, width);
  const Matrix out("out", batch, width);
  const Matrix grad_out("grad_out", batch, width);
  Kokkos::deep_copy(exec, grad_out, 1);
  Kokkos::parallel_for(
      "fill", Kokkos::RangePolicy<Exec>(exec, 0, nodes), KOKKOS_LAMBDA(int v) {
        offsets(v + 1) = (v + 1) * degree;
        for (int j = 0; j < degree; ++j) neighbors(v * degree + j) = (v + 1 + j) % nodes;
        for (int c = 0; c < width; ++c) x(v, c) = static_cast<float>(v);
        if (v < batch) roots(v) = v;
      });

  // README begins
  const hopfuse::Graph<Space> graph(exec, offsets, neighbors);  // checks once, copies nothing
  const hopfuse::AggregateOptions options{{15, 10}, step};      // fanouts and seed
  hopfuse::sample_aggregate(exec, graph, x, roots, out, options);
  hopfuse::sample_aggregate_backward(exec, graph, grad_out, roots, grad_x, options);
  // README ends

  // The calls only queue work. This waits, and throws if a root was out of range.
  hopfuse::check(exec);

  const auto mean = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), out);
  const auto gradient = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), grad_x);
  double total = 0;
  for (int v = 0; v < nodes; ++v) total += gradient(v, 0);
  std::cout << "Two hops from node 0 the mean id is " << mean(0, 0) << ", and the gradients sum to "
            << total << "\n";
  return std::abs(mean(0, 0) - (degree + 1)) < 5 && std::abs(total - batch) < 0.01 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
