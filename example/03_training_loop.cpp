// A training loop of your own, on your own stream. It learns an embedding whose two-hop mean tells
// a node's class.

#include <hopfuse/hopfuse.hpp>
#include <iostream>

using Exec = Kokkos::DefaultExecutionSpace;
using Space = Exec::memory_space;
using Matrix = Kokkos::View<float**, Kokkos::LayoutRight, Space>;

// Returns the last step's loss over the first's.
float train(const Exec& exec) {
  constexpr int batch = 512;
  constexpr int steps = 100;
  constexpr float rate = 0.25F;
  hopfuse::GraphShape shape = hopfuse::shape_like("arxiv", 0.02);
  shape.inside = 0.95;
  const auto data = hopfuse::generate(exec, shape);
  const auto labels = data.labels;
  const int nodes = data.graph.num_nodes();
  const int classes = shape.classes;
  const Matrix embedding("embedding", nodes, classes);
  const Matrix scores("scores", batch, classes);
  const Kokkos::View<int*, Space> roots("roots", batch);
  const Kokkos::View<float*, Space> losses("losses", steps);
  const Kokkos::RangePolicy<Exec> each_root(exec, 0, batch);

  // Nothing in this loop waits for the stream.
  for (int step = 0; step < steps; ++step) {
    Kokkos::parallel_for(
        "batch", each_root, KOKKOS_LAMBDA(int i) { roots(i) = (step * batch + i) % nodes; });
    // A new seed for each step, and the same one for both of its calls.
    const hopfuse::AggregateOptions options{{15, 10}, static_cast<std::uint64_t>(step)};
    hopfuse::sample_aggregate(exec, data.graph, embedding, roots, scores, options);
    Kokkos::parallel_for(
        "squared_error", each_root, KOKKOS_LAMBDA(int i) {
          float loss = 0;
          for (int c = 0; c < classes; ++c) {
            const float error = scores(i, c) - (labels(roots(i)) == c ? 1.0F : 0.0F);
            loss += error * error;
            scores(i, c) = -rate * error;
          }
          Kokkos::atomic_add(&losses(step), loss / batch);
        });
    // The gradient is added to its target, so this is the step of descent itself.
    hopfuse::sample_aggregate_backward(exec, data.graph, scores, roots, embedding, options);
  }
  hopfuse::check(exec);
  // Before the stream goes.
  hopfuse::release_workspace(exec);

  const auto loss = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), losses);
  std::cout << "The loss went from " << loss(0) << " to " << loss(steps - 1) << "\n";
  return loss(steps - 1) / loss(0);
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
#ifdef KOKKOS_ENABLE_CUDA
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  const float left = train(Exec(stream));
  cudaStreamDestroy(stream);
#else
  const float left = train(Exec());
#endif
  return left < 0.25F ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
