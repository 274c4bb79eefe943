#include "hopfuse/io/load_features.hpp"

namespace hopfuse::detail {
namespace {

/// Of a GPU's free memory: what features may take, and what their cache does. The rest is for
/// indexes, the workspace and results.
constexpr double share_for_features = 0.8;
constexpr double share_for_cache = 0.5;

/// Rows go to their place through a small block, or straight there if they can.
template <class Scalar, class Exec>
void read_rows(const Exec& exec, const NodeTable& table, const MatrixRef<Scalar>& x,
               const Progress& progress) {
  using Real = RealOf<Scalar>;
  if (x.empty()) return;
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
}

template <class Scalar, class Exec>
void load_as(const Exec& exec, const NodeTable& table, const ReadOptions& options,
             Dataset<typename Exec::memory_space>& data) {
  using Space = typename Exec::memory_space;
  const std::int64_t pitch = row_pitch<Scalar>(table.columns);
  const double bytes =
      static_cast<double>(table.rows) * static_cast<double>(pitch) * sizeof(Scalar);
  const auto budget = [&](double share) {
    return options.device_memory ? static_cast<double>(*options.device_memory)
                                 : share * static_cast<double>(available_memory(Space{}));
  };
  if (is_host<Exec> || !options.host_features || bytes <= budget(share_for_features)) {
    const auto x = make_features<Scalar>(exec, table.name, table.rows, table.columns);
    read_rows(exec, table, matrix_ref<Scalar>(x), options.progress);
    data.x = x;
    return;
  }
  require_memory<Kokkos::HostSpace>(table.name, bytes);
  const auto pinned = allocate_pinned(table.name, static_cast<std::size_t>(bytes));
  const Features<Scalar, Space> x(reinterpret_cast<Scalar*>(pinned.get()),
                                  Kokkos::LayoutStride(table.rows, pitch, table.columns, 1));
  read_rows(Host(), table, matrix_ref<Scalar>(x), options.progress);
  data.x = x;
  data.pinned_x = pinned;
  data.x_cache = {exec, data.graph, x, static_cast<std::size_t>(budget(share_for_cache))};
}

}  // namespace

template <class Exec>
void load_features(const Exec& exec, const NodeTable& table, const ReadOptions& options,
                   Dataset<typename Exec::memory_space>& data) {
  if (options.precision == Precision::bfloat16)
    return load_as<BFloat16>(exec, table, options, data);
  const bool wide = options.precision == Precision::float64 ||
                    (options.precision == Precision::automatic && table.needs_double);
  wide ? load_as<double>(exec, table, options, data) : load_as<float>(exec, table, options, data);
}

#define HOPFUSE_INSTANTIATE(Exec)                                                \
  template void load_features(const Exec&, const NodeTable&, const ReadOptions&, \
                              Dataset<Exec::memory_space>&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
