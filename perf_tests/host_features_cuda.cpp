#include <cstring>

#include "hopfuse/core/exchange.hpp"
#include "host_features.hpp"
#include "register.hpp"
#include "workload.hpp"

namespace bench {
namespace {

using hopfuse::NodeId;
using namespace hopfuse::detail;
using Host = Kokkos::DefaultHostExecutionSpace;
using Pinned = Kokkos::View<float**, Kokkos::LayoutRight, Kokkos::CudaHostPinnedSpace>;

Pinned make_pinned(std::int64_t rows, std::int64_t pitch) {
  return Pinned(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("pinned")), rows,
                pitch);
}

/// The baseline is given its distinct rows in order, reduces nothing, and copies each piece while
/// all the host's threads gather the next.
class GatherAndCopy {
 public:
  GatherAndCopy(const Pinned& x, std::int64_t most_rows)
      : x_(x),
        staged_(make_pinned(most_rows, x.extent(1))),
        on_device_(allocate<float**>(Exec(), "rows", most_rows, x.extent(1))) {}

  void operator()(const std::vector<NodeId>& rows) const {
    const auto count = static_cast<std::int64_t>(rows.size());
    const std::int64_t row_bytes = x_.extent(1) * sizeof(float);
    const std::int64_t step = (4 << 20) / row_bytes;
    for (std::int64_t first = 0; first < count; first += step) {
      const std::int64_t size = min(step, count - first);
      parallel_for("gather", Host(), size, [&](std::int64_t i) {
        const auto* const coming =
            reinterpret_cast<const char*>(&x_(rows[min(first + i + 8, count - 1)], 0));
        for (std::int64_t byte = 0; byte < min<std::int64_t>(row_bytes, 512); byte += 64)
          prefetch(coming + byte);
        std::memcpy(&staged_(first + i, 0), &x_(rows[first + i], 0), row_bytes);
      });
      copy_bytes(Exec(), on_device_.data() + first * x_.extent(1), &staged_(first, 0),
                 size * row_bytes);
    }
  }

 private:
  Pinned x_;
  Pinned staged_;
  Kokkos::View<float**, Kokkos::LayoutRight, Space> on_device_;
};

void time_host_features(benchmark::State& state, const std::string& shape, int batch, int percent) {
  const Exec exec;
  const Workload& work = Workload::get(shape);
  const auto whole = matrix_ref<float>(work.x);
  const std::int64_t row_bytes = whole.row_stride * sizeof(float);
  const Pinned padded = make_pinned(whole.rows, whole.row_stride);
  const auto x =
      Kokkos::subview(padded, Kokkos::ALL, std::pair<std::int64_t, std::int64_t>(0, whole.columns));
  hopfuse::copy_features(exec, x, work.x);
  const hopfuse::RowCache<Space> cache(exec, work.graph, x, whole.rows * percent / 100 * row_bytes);
  const std::vector<Roots> batches = work.batches(batch);
  const auto out = hopfuse::make_features<float>(exec, "out", batch, whole.columns);
  const auto call = [&](int i) {
    sample_aggregate(exec, work.graph, x, batches[i], out, {{15, 10}, i},
                     {std::nullopt, std::nullopt, &cache});
  };
  call(0);
  const auto forest =
      reference::sample(work.host_graph, support::download<Exec>(batches[0]), {{15, 10}});
  require(distance(probe_columns(out),
                   aggregate(forest, 2, reference::Reduce::mean, probe_columns(work.x))) < 1e-3,
          "the result is not the oracle's");
  const double seconds = median_seconds(call);
  state.SetIterationTime(seconds);

  const std::vector<NodeId> places = support::download<Exec>(cache.ref().places, whole.rows);
  const auto samples = hopfuse::make_samples(exec, batch, {15, 10});
  const GatherAndCopy baseline(padded, min(batch * std::int64_t{150}, whole.rows));
  std::vector<NodeId> rows;
  const auto time_baseline = [&](bool has_cache) {
    return median_seconds([&](int) { baseline(rows); },
                          [&](int i) {
                            sample(exec, work.graph, batches[i], samples, {{15, 10}, i});
                            std::vector<bool> wanted(whole.rows);
                            for (const NodeId v : support::download<Exec>(samples.hops[1])) {
                              if (v >= 0 && (!has_cache || places[v] < 0)) wanted[v] = true;
                            }
                            rows.clear();
                            for (NodeId v = 0; v < whole.rows; ++v) {
                              if (wanted[v]) rows.push_back(v);
                            }
                          });
  };
  state.counters["gather_and_copy_us"] = 1e6 * time_baseline(false);
  state.counters["with_cache_us"] = 1e6 * time_baseline(true);
  const std::int64_t bytes = whole.rows * row_bytes;
  const double rate =
      bytes / median_seconds([&](int) { copy_bytes(exec, whole.data, padded.data(), bytes); });
  state.counters["pcie_GBps"] = rate / 1e9;
  // Each distinct row that is not cached must cross once.
  state.counters["pcie_share"] =
      static_cast<double>(rows.size() * whole.columns * sizeof(float)) / seconds / rate;
  state.counters["cached_edges"] = cache.share_of_edges();
}

}  // namespace

void register_host_feature_benchmarks() {
  for (const std::string shape : {"products", "reddit"}) {
    for (const auto& [batch, percent] :
         {std::pair(1024, 20), std::pair(16384, 20), std::pair(1024, 0)}) {
      add_benchmark(concat("host_features/", shape, '/', batch, '/', percent),
                    benchmark::kMicrosecond,
                    [shape, batch = batch, percent = percent](benchmark::State& state) {
                      time_host_features(state, shape, batch, percent);
                    });
    }
  }
}

}  // namespace bench
