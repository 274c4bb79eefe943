// A simulation's own mesh: a CrsMatrix in double precision, rebuilt at every time step.

#include <KokkosSparse_CrsMatrix.hpp>
#include <cmath>
#include <hopfuse/hopfuse.hpp>
#include <iostream>

using Exec = Kokkos::DefaultExecutionSpace;
using Space = Exec::memory_space;
using Mesh = KokkosSparse::CrsMatrix<double, int, Kokkos::Device<Exec, Space>, void, std::size_t>;

constexpr int side = 64;
constexpr int cells = side * side;

// A periodic grid on which each cell reads the four that are `reach` away.
Mesh build_mesh(const Exec& exec, int reach) {
  const Kokkos::View<std::size_t*, Space> offsets("offsets", cells + 1);
  const Kokkos::View<int*, Space> columns("columns", 4 * cells);
  const Kokkos::View<double*, Space> values("values", 4 * cells);
  Kokkos::deep_copy(exec, values, 0.25);
  Kokkos::parallel_for(
      "mesh", Kokkos::RangePolicy<Exec>(exec, 0, cells), KOKKOS_LAMBDA(int cell) {
        const int i = cell / side;
        const int j = cell % side;
        offsets(cell + 1) = 4 * (cell + 1);
        columns(4 * cell) = (i + reach) % side * side + j;
        columns(4 * cell + 1) = (i + side - reach) % side * side + j;
        columns(4 * cell + 2) = i * side + (j + reach) % side;
        columns(4 * cell + 3) = i * side + (j + side - reach) % side;
      });
  return {"mesh", cells, cells, 4 * cells, values, offsets, columns};
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  // Kokkos's default layout, which is column-major on a GPU.
  Kokkos::View<double**, Space> field("field", cells, 3);
  Kokkos::View<double**, Space> next("next", cells, 3);
  const Kokkos::View<double**, Space> around_probe("around_probe", 1, 3);
  const Kokkos::View<int*, Space> probe("probe", 1);
  Kokkos::deep_copy(Kokkos::subview(field, 0, 0), 1.0);

  for (std::uint64_t step = 0; step < 10; ++step) {
    const Mesh mesh = build_mesh(exec, step % 2 == 0 ? 1 : 3);
    const hopfuse::Graph<Space> graph(exec, mesh);

    // The whole product, next = mesh * field.
    const hopfuse::Propagation<double, Space> diffuse(exec, graph, {}, mesh.values);
    diffuse.apply(exec, field, next);
    std::swap(field, next);

    // The mean over two hops from one cell, as a model's input.
    const hopfuse::Fanouts whole_rows{hopfuse::all_neighbors, hopfuse::all_neighbors};
    hopfuse::sample_aggregate(exec, graph, field, probe, around_probe, {whole_rows, step});
    // The mesh must outlive the work.
    hopfuse::check(exec);
  }

  const auto result = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), field);
  const auto near = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), around_probe);
  double mass = 0;
  for (int cell = 0; cell < cells; ++cell) mass += result(cell, 0);
  std::cout << "The mass is " << mass << ", and the mean near the probe " << near(0, 0) << "\n";
  return std::abs(mass - 1) < 1e-12 && near(0, 0) > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
