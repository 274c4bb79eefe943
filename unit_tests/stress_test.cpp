// Long runs, several threads and exhausted memory. Those tagged [stress] are slow, or take a whole
// GPU, and so are hidden: hopfuse-tests "[stress]"

#include <fstream>
#include <future>

#include "support/backends.hpp"
#include "support/training.hpp"

using hopfuse::detail::available_memory;
using hopfuse::detail::is_host;
using namespace support;

namespace {

double resident_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.rfind("VmRSS:", 0) == 0) return std::stod(line.substr(6)) * 1024;
  }
  throw std::runtime_error("there is no VmRSS");
}

/// An instance for one thread alone. Kokkos 3.4 makes them only on the thread that started it.
template <class Exec>
std::shared_ptr<const Exec> own_instance() {
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (!is_host<Exec>) {
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    return {new Exec(stream), [stream](const Exec* exec) {
              delete exec;
              cudaStreamDestroy(stream);
            }};
  }
#endif
  return std::make_shared<const Exec>();
}

/// A step of each kind of call.
template <class Exec>
struct Calls {
  using Space = typename Exec::memory_space;
  hopfuse::Dataset<Space> data = hopfuse::generate(Exec(), hopfuse::shape_like("arxiv", 0.02));
  hopfuse::Propagation<float, Space> plan{Exec(), data.graph};
  Vector<std::int32_t, Exec> roots = upload<Exec>(first_nodes(data.graph.num_nodes()));

  Features<float, Exec> matrix() const {
    return hopfuse::make_features<float>(Exec(), "y", roots.size(), 128);
  }

  void run(const Exec& exec, std::uint64_t seed, const Features<float, Exec>& y,
           const Features<float, Exec>& z) const {
    hopfuse::AggregateOptions options{{5, 5}, seed};
    options.sharing = hopfuse::Sharing::always;
    options.deterministic = true;
    plan.apply(exec, std::get<1>(data.x), z);
    hopfuse::sample_aggregate(exec, data.graph, z, roots, y, options);
    hopfuse::sample_aggregate_backward(exec, data.graph, y, roots, z, options);
    hopfuse::check(exec);
  }
};

}  // namespace

BACKEND_TEST("threads with their own instances get what one thread does", "[interface]") {
  USING_EXEC;
  // Kokkos's OpenMP backend is for one calling thread, unless it is partitioned.
  if (std::string(Exec::name()) == "OpenMP") return;
  const Calls<Exec> calls;
  std::vector<Features<float, Exec>> matrices(8);
  for (auto& matrix : matrices) matrix = calls.matrix();
  std::vector<std::shared_ptr<const Exec>> instances(4);
  for (auto& instance : instances) instance = own_instance<Exec>();
  Kokkos::fence();
  std::vector<std::future<void>> threads;
  threads.reserve(4);
  for (int t = 0; t < 4; ++t) {
    threads.push_back(std::async(std::launch::async, [&, t] {
      const Exec& exec = *instances[t];
      for (int step = 0; step < 20; ++step) calls.run(exec, t, matrices[t], matrices[4 + t]);
      hopfuse::release_workspace(exec);
    }));
  }
  for (auto& thread : threads) thread.get();
  const auto alone = calls.matrix();
  for (int t = 0; t < 4; ++t) {
    calls.run(Exec(), t, matrices[t], alone);
    CHECK((download_matrix<Exec>(matrices[4 + t]).values == download_matrix<Exec>(alone).values));
  }
}

BACKEND_TEST("a hundred thousand steps of each model leave the memory flat", "[.][stress]") {
  USING_EXEC;
  for (const char* model : {"nested-mean", "sage", "gcn", "kg"}) {
    INFO(model);
    auto trainer = small_trainer<Exec>(small_recipe({{"model", model}}));
    const auto run = [&](int thousands) {
      for (int i = 0; i < thousands; ++i) {
        trainer.run(1000);
        trainer.take_loss();
        trainer.evaluate(hopfuse::nn::Split::validation);
      }
      return std::pair(resident_bytes(),
                       static_cast<double>(available_memory(typename Exec::memory_space())));
    };
    const auto early = run(5);
    const auto late = run(95);
    CHECK(trainer.steps_done() == 100'000);
    CHECK(late.first - early.first < 2e6);
    if (!is_host<Exec>) CHECK(early.second - late.second < 4e6);
  }
}

#ifdef KOKKOS_ENABLE_CUDA
TEST_CASE("an exhausted GPU gives OutOfMemory, and works again once there is room", "[.][stress]") {
  using Exec = Kokkos::Cuda;
  const Exec exec;
  const auto data = hopfuse::generate(exec, hopfuse::shape_like("products", 0.2));
  const auto x = std::get<1>(data.x);
  const auto roots = upload<Exec>(first_nodes(data.graph.num_nodes()));
  const auto out = hopfuse::make_features<float>(exec, "out", x.extent(0), x.extent(1));
  const auto aggregate = [&] {
    hopfuse::sample_aggregate(exec, data.graph, x, roots, out, {{15, 10}, 1});
    hopfuse::check(exec);
    return download_matrix<Exec>(out);
  };
  const reference::Matrix expected = aggregate();
  const std::vector<std::function<void()>> needing_room{
      [&] {
        hopfuse::Propagation<float, Kokkos::CudaSpace>(exec, data.graph, {hopfuse::Norm::gcn});
      },
      [&] {
        hopfuse::sample_exact_blocks(exec, data.graph, roots, {{15, 10}, 1});
      },
      [&] { hopfuse::generate(exec, hopfuse::shape_like("arxiv")); },
      [&] {
        hopfuse::nn::Trainer<Exec>(exec, data, hopfuse::nn::Recipe(hopfuse::nn::ModelKind::gcn))
            .run(1);
      }};
  for (const auto& call : needing_room) call();

  hopfuse::release_workspace(exec);
  void* rest = nullptr;
  REQUIRE(cudaMalloc(&rest, available_memory(Kokkos::CudaSpace()) - (40 << 20)) == cudaSuccess);
  for (const auto& call : needing_room)
    CHECK_CONTAINS(message_of<hopfuse::OutOfMemory>(call), "memory for");
  // The fused call makes do with what is left.
  CHECK(distance(aggregate(), expected) < 1e-5);
  cudaFree(rest);
  for (const auto& call : needing_room) CHECK_NOTHROW(call());
}
#endif
