// What only a GPU has: streams, graph capture, and tiles sized to its cache.

#include "support/catch.hpp"
#include "support/problem.hpp"
#include "support/transfer.hpp"

using Kokkos::Cuda;
using reference::distance;
using reference::Matrix;
using namespace support;

namespace {

class Stream {
 public:
  Stream() { cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking); }
  ~Stream() { cudaStreamDestroy(stream_); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  cudaStream_t get() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

/// Runs the step once to warm the workspace, then captures it.
class Captured {
 public:
  template <class Step>
  Captured(const Cuda& exec, const Step& step) : exec_(exec) {
    step();
    exec.fence();
    REQUIRE(cudaStreamBeginCapture(exec.cuda_stream(), cudaStreamCaptureModeGlobal) == cudaSuccess);
    step();
    REQUIRE(cudaStreamEndCapture(exec.cuda_stream(), &graph_) == cudaSuccess);
    REQUIRE(cudaGraphInstantiateWithFlags(&replay_, graph_, 0) == cudaSuccess);
  }
  ~Captured() {
    cudaGraphExecDestroy(replay_);
    cudaGraphDestroy(graph_);
  }
  Captured(const Captured&) = delete;
  Captured& operator=(const Captured&) = delete;

  void replay() const {
    REQUIRE(cudaGraphLaunch(replay_, exec_.cuda_stream()) == cudaSuccess);
    hopfuse::check(exec_);
  }

 private:
  const Cuda& exec_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t replay_ = nullptr;
};

__global__ void fill_slowly(float* values, int count) {
  for (const long long start = clock64(); clock64() - start < 100'000'000;) {
  }
  for (int i = 0; i < count; ++i) values[i] = 5;
}

__global__ void advance(std::uint64_t* seed) { ++*seed; }

using DeviceMatrix = Kokkos::View<double**, Kokkos::LayoutRight, Kokkos::CudaSpace>;

DeviceMatrix upload_matrix(const Matrix& matrix) {
  const DeviceMatrix view("matrix", matrix.rows, matrix.columns);
  upload_to<Cuda>(view.data(), matrix.values);
  return view;
}

}  // namespace

TEST_CASE("a call waits for earlier work on its own stream", "[cuda]") {
  const Stream stream;
  const Cuda exec(stream.get());
  const auto graph = upload<Cuda>(reference::graph_of_rows({{1}, {0}}));
  const auto roots = upload<Cuda>(first_nodes(2));
  const Kokkos::View<float**, Kokkos::CudaSpace> x("x", 2, 3);
  const Kokkos::View<float**, Kokkos::CudaSpace> out("out", 2, 3);
  for (const auto path : {hopfuse::KernelPath::fastest, hopfuse::KernelPath::portable}) {
    hopfuse::AggregateOptions options{{2, 2}, 0};
    options.sharing = hopfuse::Sharing::always;
    options.path = path;
    upload_to<Cuda>(x.data(), std::vector<float>(6, 1));
    hopfuse::sample_aggregate(exec, graph, x, roots, out, options);
    fill_slowly<<<1, 1, 0, stream.get()>>>(x.data(), 6);
    hopfuse::sample_aggregate(exec, graph, x, roots, out, options);
    hopfuse::check(exec);
    CHECK(download_matrix<Cuda>(out).values == std::vector<double>(6, 5));
  }
}

TEST_CASE("a captured step draws new samples at each replay", "[cuda]") {
  Random random(9);
  const auto rows = random_graph(random, 300, 12, 0.1);
  Problem problem(rows, random_matrix(random, 300, 21), random_roots(random, 200, 300), {5, 4, 3});
  const Stream stream;
  const Cuda exec(stream.get());
  const auto graph = upload<Cuda>(rows);
  const auto roots = upload<Cuda>(problem.roots);
  // An odd width in padded rows makes the call ask the driver where the allocation ends.
  const auto x = hopfuse::make_features<double>(exec, "x", 300, 21);
  hopfuse::copy_features(exec, x, upload_matrix(problem.x));
  const DeviceMatrix out("out", 200, 21);
  const DeviceMatrix grad_x("grad_x", 300, 21);
  const Kokkos::View<std::uint64_t, Kokkos::CudaSpace> seed("seed");
  hopfuse::ForwardExtras<double, Kokkos::CudaSpace> saved;
  saved.samples = hopfuse::make_samples(exec, 200, problem.fanouts);
  const hopfuse::BackwardExtras<double, Kokkos::CudaSpace> with_x{x};

  for (int variant = 0; variant < 16; ++variant) {
    problem.sharing = (variant & 1) != 0 ? hopfuse::Sharing::always : hopfuse::Sharing::never;
    problem.path =
        (variant & 2) != 0 ? hopfuse::KernelPath::portable : hopfuse::KernelPath::fastest;
    problem.reduce = (variant & 4) != 0 ? hopfuse::Reduce::max : hopfuse::Reduce::mean;
    problem.deterministic = (variant & 8) != 0;
    INFO(problem.describe());
    hopfuse::AggregateOptions options = problem.options();
    options.seed = seed;
    const auto step = [&] {
      advance<<<1, 1, 0, stream.get()>>>(seed.data());
      cudaMemsetAsync(grad_x.data(), 0, grad_x.size() * sizeof(double), stream.get());
      hopfuse::sample_aggregate(exec, graph, x, roots, out, options, saved);
      hopfuse::sample_aggregate_backward(exec, graph, out, roots, grad_x, options, with_x);
    };
    hopfuse::release_workspace(exec);
    const Captured captured(exec, step);

    // A later call that outgrows the workspace must leave the captured one in place.
    hopfuse::AggregateOptions larger{{9, 9, 9, 9}, 0};
    larger.sharing = hopfuse::Sharing::always;
    hopfuse::sample_aggregate(exec, graph, x, roots, out, larger);

    for (int launch = 0; launch < 2; ++launch) {
      captured.replay();
      const std::uint64_t previous = problem.seed;
      problem.seed = download<Cuda>(seed.data(), 1)[0];
      CHECK(problem.seed > previous);
      const Matrix expected = problem.expected();
      Matrix gradient(300, 21);
      add_gradient(problem.forest(), 3, for_oracle(problem.reduce), problem.x, expected, gradient);
      CHECK(distance(download_matrix<Cuda>(out), expected) < 1e-12);
      CHECK(distance(download_matrix<Cuda>(grad_x), gradient) < 1e-12);
    }
  }
}

TEST_CASE("captured weighted blocks and means follow a window that moves", "[cuda]") {
  Random random(11);
  const auto rows = random_graph(random, 300, 12, 0.1);
  Problem problem(rows, random_matrix(random, 300, 4), random_roots(random, 200, 300), {5, 4});
  add_edge_data(random, problem.graph);
  problem.weighted = true;
  problem.root_times.assign(200, 12);
  const Stream stream;
  const Cuda exec(stream.get());
  const auto graph = upload_indexed<Cuda>(problem.graph);
  const auto roots = upload<Cuda>(problem.roots);
  const auto root_times = upload<Cuda>(problem.root_times);
  const auto window = upload<Cuda>(std::vector<std::int64_t>{0, 0});
  const DeviceMatrix x = upload_matrix(problem.x);
  const DeviceMatrix out("out", 200, 4);
  for (int variant = 0; variant < 4; ++variant) {
    problem.sharing = variant % 2 == 0 ? hopfuse::Sharing::always : hopfuse::Sharing::never;
    problem.path = variant < 2 ? hopfuse::KernelPath::portable : hopfuse::KernelPath::fastest;
    hopfuse::AggregateOptions options = problem.options();
    options.time = {window, root_times};
    const auto blocks = hopfuse::make_blocks(exec, graph, 200, options.selection(), {true});
    const Captured captured(exec, [&] {
      hopfuse::sample_aggregate(exec, graph, x, roots, out, options);
      hopfuse::sample_blocks(exec, graph, roots, blocks, options.selection());
    });
    for (const std::int64_t start : {-5, -20}) {
      upload_to<Cuda>(window.data(), std::vector{start, start + 25});
      problem.window = {start, start + 25};
      captured.replay();
      CHECK(distance(download_matrix<Cuda>(out), problem.expected()) < 1e-12);
      CHECK(download<Cuda>(blocks) == sample_blocks(problem.graph, problem.roots, problem));
    }
  }
}

TEST_CASE("a product can be captured on the caller's stream", "[cuda]") {
  Random random(12);
  const auto rows = random_graph(random, 300, 90, 0.1);
  const Matrix features = random_matrix(random, 300, 7);
  const Stream stream;
  const Cuda exec(stream.get());
  const DeviceMatrix x("x", 300, 7);
  const DeviceMatrix y("y", 300, 7);
  for (const auto algorithm : {hopfuse::Algorithm::automatic, hopfuse::Algorithm::strassen}) {
    const hopfuse::Propagation<double, Kokkos::CudaSpace> plan(
        exec, upload<Cuda>(rows), {hopfuse::Norm::none, hopfuse::Reduce::sum, algorithm});
    upload_to<Cuda>(x.data(), Matrix(300, 7).values);
    const Captured captured(exec, [&] { plan.apply(exec, x, y); });
    upload_to<Cuda>(x.data(), features.values);
    captured.replay();
    CHECK(download_matrix<Cuda>(y).values == multiply(rows, features, false).values);
  }
}

TEST_CASE("the next call reports a bad root, and a host seed is refused", "[cuda]") {
  const Cuda exec;
  const auto graph = upload<Cuda>(reference::graph_of_rows({{0}}));
  const DeviceMatrix x("x", 1, 1);
  const DeviceMatrix out("out", 1, 1);
  const auto call = [&](std::int32_t root, hopfuse::Seed seed) {
    const auto roots = upload<Cuda>(std::vector{root});
    hopfuse::sample_aggregate(exec, graph, x, roots, out, {{1}, seed});
    exec.fence();
  };
  call(4, 0);
  CHECK_ERROR(call(0, 0), "roots[0] is 4");
  CHECK_NOTHROW(call(0, 0));
  const Kokkos::View<std::uint64_t, Kokkos::HostSpace> host_seed("seed");
  CHECK_ERROR(call(0, host_seed), "the seed's View is in memory that Cuda cannot read");
}

TEST_CASE("features larger than the cache, read in tiles, match the CPU's results", "[cuda]") {
  using Host = Kokkos::DefaultHostExecutionSpace;
  Random random(10);
  const auto graph = random_graph(random, 40'000, 12, 0.05);
  Problem problem(graph, random_matrix(random, 40'000, 402), random_roots(random, 8000, 40'000),
                  {15, 10});
  const Matrix grad_out = random_matrix(random, 8000, 402);
  const Matrix zeros(40'000, 402);
  const Matrix out = run_forward<Host>(problem).out;
  const Matrix gradient = run_backward<Host>(problem, grad_out, zeros);
  for (int variant = 0; variant < 4; ++variant) {
    problem.sharing = variant % 2 == 0 ? hopfuse::Sharing::never : hopfuse::Sharing::always;
    problem.layout = variant < 2 ? Layout::padded : Layout::right;
    problem.storage = variant == 1 ? Storage::bfloat16 : Storage::float32;
    // Too small for all the lists at once.
    problem.budget = variant == 2 ? std::optional<std::size_t>(6'000'000) : std::nullopt;
    INFO(problem.describe());
    CHECK(distance(run_forward<Cuda>(problem).out, out) <= problem.tolerance());
    CHECK(distance(run_backward<Cuda>(problem, grad_out, zeros), gradient) <= problem.tolerance());
  }
}
