// Blocks for a layer of your own: each hop as a small renumbered graph.

#include <hopfuse/hopfuse.hpp>
#include <iostream>

using Exec = Kokkos::DefaultExecutionSpace;
using Space = Exec::memory_space;
using Values = Kokkos::View<float*, Space>;

// Each destination keeps the least of its own value and those that it reads.
Values least(const Exec& exec, const hopfuse::Block<Space>& block, const Values& input) {
  const Values output("output", block.indptr.size() - 1);
  Kokkos::parallel_for(
      "least", Kokkos::RangePolicy<Exec>(exec, 0, output.size()), KOKKOS_LAMBDA(int row) {
        // The destinations are the first vertices.
        float value = input(row);
        for (int e = block.indptr(row); e < block.indptr(row + 1); ++e) {
          value = fminf(value, input(block.indices(e)));
        }
        output(row) = value;
      });
  return output;
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  constexpr int batch = 128;
  const auto graph = hopfuse::generate(exec, hopfuse::shape_like("arxiv", 0.05)).graph;
  const Kokkos::View<int*, Space> roots("roots", batch);
  Kokkos::parallel_for(
      "roots", Kokkos::RangePolicy<Exec>(exec, 0, batch),
      KOKKOS_LAMBDA(int i) { roots(i) = 5000 + i; });

  // Allocate once for the worst case, and sample into it at every step.
  const hopfuse::Selection selection{{15, 10}, 7};
  const auto blocks = hopfuse::make_blocks(exec, graph, batch, selection);
  hopfuse::sample_blocks(exec, graph, roots, blocks, selection);
  const auto inner = hopfuse::trimmed(exec, blocks[0]);
  const auto outer = hopfuse::trimmed(exec, blocks[1]);

  // Gather the outer block's inputs, here the nodes' ids, and work towards the roots.
  const Values ids("ids", outer.nodes.size());
  Kokkos::parallel_for(
      "gather", Kokkos::RangePolicy<Exec>(exec, 0, ids.size()),
      KOKKOS_LAMBDA(int i) { ids(i) = static_cast<float>(outer.nodes(i)); });
  const auto result = Kokkos::create_mirror_view_and_copy(
      Kokkos::HostSpace(), least(exec, inner, least(exec, outer, ids)));

  std::cout << ids.size() << " nodes feed " << result.size()
            << " roots. The least id near node 5000 is " << result(0) << "\n";
  return result.size() == batch && result(0) < 5000 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
