// A window of time that rolls over one index, which is built once.

#include <hopfuse/hopfuse.hpp>
#include <iostream>

using Exec = Kokkos::DefaultExecutionSpace;
using Space = Exec::memory_space;

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  constexpr hopfuse::Time week = 7 * 24 * 3600;
  constexpr int batch = 1000;

  // Any View with a 64-bit time for each edge will do, in any order of time.
  const auto data = hopfuse::generate(exec, hopfuse::shape_like("retail", 0.001));
  const auto graph = hopfuse::index_edges(exec, data.graph, {{}, data.times});

  const Kokkos::View<int*, Space> roots("roots", batch);
  Kokkos::parallel_for(
      "roots", Kokkos::RangePolicy<Exec>(exec, 0, batch), KOKKOS_LAMBDA(int i) { roots(i) = i; });
  hopfuse::EdgeOutputs outputs;
  outputs.times = true;
  const auto samples = hopfuse::make_samples(exec, batch, {10, 10}, outputs);

  for (int step = 0; step < 5; ++step) {
    // The fused call's options have the same `time`.
    hopfuse::Selection selection{{10, 10}, static_cast<std::uint64_t>(step)};
    const hopfuse::Window window(step * week, (step + 8) * week);
    selection.time.window = window;
    hopfuse::sample(exec, graph, roots, samples, selection);
    hopfuse::check(exec);

    const auto nodes = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), samples.hops[1]);
    const auto times = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), samples.times[1]);
    int picked = 0;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (nodes.data()[i] == hopfuse::no_node) continue;
      if (times.data()[i] < window.start() || times.data()[i] >= window.end()) return 1;
      ++picked;
    }
    std::cout << "From week " << step << ": " << picked << " edges at the second hop\n";
    if (picked == 0) return 1;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
