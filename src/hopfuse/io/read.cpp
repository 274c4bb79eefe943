#include "hopfuse/io/read.hpp"

#include "hopfuse/io/hdf5/handle.hpp"
#include "hopfuse/io/host_file.hpp"

namespace hopfuse {
namespace detail {
namespace {

/// Rows go to their place through a small block, or straight there if they can.
template <class Scalar, class Exec>
auto load_features(const Exec& exec, const NodeTable& table, const Progress& progress) {
  using Real = RealOf<Scalar>;
  const auto features = make_features<Scalar>(exec, table.name, table.rows, table.columns);
  const auto x = matrix_ref<Scalar>(features);
  if (x.empty()) return features;
  constexpr bool narrowed = !std::is_same_v<Scalar, Real>;
  const bool direct = is_host<Exec> && !narrowed && x.row_stride == x.columns;
  // Threads that share a huge page wait for each other while it is cleared, so each gets its own.
  const std::int64_t block_bytes =
      is_host<Exec> ? Host().concurrency() * std::int64_t{direct ? 8 << 20 : 2 << 20} : 8 << 20;
  const std::int64_t step = min(
      round_up(max<std::int64_t>(block_bytes / (x.columns * sizeof(Real)), 1), table.chunk_rows),
      x.rows);
  const auto read = host_array<Real>("a block of features", direct ? 0 : step * x.columns);
  const auto padded =
      make_features<Scalar>(Host(), "a block of features", is_host<Exec> ? 0 : step, x.columns);
  for (std::int64_t first = 0; first < x.rows; first += step) {
    const MatrixRef<Scalar> to = x.row_block(first, step);
    const MatrixRef<Real> block{direct ? reinterpret_cast<Real*>(to.data) : read.data(), to.rows,
                                to.columns, to.columns};
    table.read(first, block);
    const MatrixRef<Scalar> on_host = is_host<Exec> ? to : matrix_ref<Scalar>(padded);
    host_for("hopfuse::place_features", direct ? 0 : to.rows, [&](std::int64_t i) {
      Scalar* const row = on_host.row(i);
      for (std::int64_t c = 0; c < to.columns; ++c) row[c] = static_cast<Scalar>(block.row(i)[c]);
    });
    if (!is_host<Exec>) {
      // With its padding the block is contiguous, which copies much faster.
      const std::int64_t size = to.rows * to.row_stride;
      copy_rows(exec, MatrixRef<Scalar>{to.data, 1, size, size},
                MatrixRef<const Scalar>{on_host.data, 1, size, size});
    }
    report(progress, "reading " + table.name, static_cast<double>(first + to.rows),
           static_cast<double>(x.rows));
  }
  return features;
}

/// Empties `from`.
template <class Exec, class T>
Array<T, Exec> move_to(const Exec& exec, HostArray<T>& from) {
  const auto to = allocate<T*>(exec, "graph data", from.size());
  Kokkos::deep_copy(exec, to, from);
  exec.fence();
  from = {};
  return to;
}

template <class Exec>
GraphFile<typename Exec::memory_space> move_to(const Exec& exec,
                                               GraphFile<Kokkos::HostSpace> from) {
  if constexpr (is_host<Exec>) {
    return from;
  } else {
    GraphFile<typename Exec::memory_space> to;
    const Csr& csr = from.graph.csr();
    HostArray<EdgeId> offsets(static_cast<EdgeId*>(const_cast<void*>(csr.offsets)),
                              csr.rows + std::size_t{1});
    HostArray<NodeId> neighbors(const_cast<NodeId*>(csr.neighbors), csr.edges);
    to.graph = {exec, move_to(exec, offsets), move_to(exec, neighbors), csr.columns};
    to.weights = move_to(exec, from.weights);
    to.times = move_to(exec, from.times);
    to.edge_ids = move_to(exec, from.edge_ids);
    to.labels = move_to(exec, from.labels);
    to.train_mask = move_to(exec, from.train_mask);
    to.val_mask = move_to(exec, from.val_mask);
    to.test_mask = move_to(exec, from.test_mask);
    if (from.label_values.size() > 0) {
      to.label_values = make_features<double>(exec, "labels", from.label_values.extent(0),
                                              from.label_values.extent(1));
      copy_features(exec, to.label_values, from.label_values);
    }
    to.time_scale = from.time_scale;
    to.dated = from.dated;
    to.node_names = std::move(from.node_names);
    to.layout = from.layout;
    to.feature_width = from.feature_width;
    to.notes = from.notes;
    return to;
  }
}

}  // namespace
}  // namespace detail

template <class Exec>
GraphFile<typename Exec::memory_space> read_graph(const Exec& exec, const std::string& path,
                                                  const ReadOptions& options) {
  using namespace detail;
  const hdf5::QuietErrors quiet;
  HostFile host = read_on_host(path, options);
  return at_place(path, [&] {
    auto file = move_to(exec, std::move(host.contents));
    if (!host.features || !options.parts.features) return file;
    const NodeTable& table = *host.features;
    if (options.precision == Precision::bfloat16) {
      file.x = load_features<BFloat16>(exec, table, options.progress);
    } else if (options.precision == Precision::float64 ||
               (options.precision == Precision::automatic && table.needs_double)) {
      file.x = load_features<double>(exec, table, options.progress);
    } else {
      file.x = load_features<float>(exec, table, options.progress);
    }
    return file;
  });
}

#define HOPFUSE_INSTANTIATE(Exec)                                                    \
  template GraphFile<Exec::memory_space> read_graph(const Exec&, const std::string&, \
                                                    const ReadOptions&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse
