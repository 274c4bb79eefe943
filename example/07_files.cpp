// Reads a graph in any format, and writes every node's two-hop mean to HDF5.

#include <hopfuse/hopfuse.hpp>
#include <hopfuse/io.hpp>
#include <iostream>

using Exec = Kokkos::DefaultExecutionSpace;
using Space = Exec::memory_space;

// Returns the number of nodes.
int aggregate_file(const Exec& exec, const std::string& input, const std::string& output) {
  hopfuse::ReadOptions as_float;
  as_float.precision = hopfuse::Precision::float32;
  const auto file = hopfuse::read_graph(exec, input, as_float);
  const auto x = std::get<hopfuse::Features<float, Space>>(file.x);

  const int nodes = file.graph.num_nodes();
  const Kokkos::View<int*, Space> roots("roots", nodes);
  Kokkos::parallel_for(
      "roots", Kokkos::RangePolicy<Exec>(exec, 0, nodes), KOKKOS_LAMBDA(int v) { roots(v) = v; });
  const auto out = hopfuse::make_features<float>(exec, "out", nodes, file.feature_width);
  hopfuse::sample_aggregate(exec, file.graph, x, roots, out, {{15, 10}, 0});

  // An older file stays whole until the commit.
  hopfuse::OutputFile result(output);
  result.write(exec, "out", out);
  result.commit();
  return nodes;
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  try {
    const auto data = hopfuse::generate(exec, hopfuse::shape_like("arxiv", 0.01));
    hopfuse::write_graph(exec, "example_graph.h5", data);
    const int nodes = aggregate_file(exec, "example_graph.h5", "example_out.h5");
    std::cout << "example_out.h5 has " << nodes << " rows\n";
    return nodes == data.graph.num_nodes() ? 0 : 1;
  } catch (const hopfuse::Error& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
