#include "workload.hpp"

#include <numeric>
#include <optional>
#include <random>

namespace bench {
namespace {

using hopfuse::detail::matrix_ref;
using hopfuse::detail::parallel_for;

std::optional<Workload> current;

}  // namespace

const Workload& Workload::get(const std::string& shape, int width) {
  hopfuse::GraphShape wanted = hopfuse::shape_like(shape);
  if (width > 0) wanted.feature_width = width;
  if (!current || current->shape.name != shape ||
      current->shape.feature_width != wanted.feature_width) {
    release();
    const auto data = hopfuse::generate(Exec(), wanted);
    current = {wanted, data.graph, support::download<Exec>(data.graph),
               std::get<Features<float>>(data.x)};
  }
  return *current;
}

void Workload::release() { current.reset(); }

std::vector<Roots> Workload::batches(int batch) const {
  std::vector<hopfuse::NodeId> nodes(graph.num_nodes());
  std::iota(nodes.begin(), nodes.end(), 0);
  if (batch == 0)
    return std::vector<Roots>(warm_up_calls + timed_calls, support::upload<Exec>(nodes));
  std::mt19937_64 random(batch);
  std::vector<Roots> all;
  for (int call = 0; call < warm_up_calls + timed_calls; ++call) {
    for (int i = 0; i < batch; ++i) std::swap(nodes[i], nodes[i + random() % (nodes.size() - i)]);
    all.push_back(support::upload<Exec>(std::vector(nodes.begin(), nodes.begin() + batch)));
  }
  return all;
}

template <class To>
Features<To> converted(const Features<float>& x) {
  const auto from = matrix_ref<const float>(x);
  const auto result = hopfuse::make_features<To>(Exec(), "converted", from.rows, from.columns);
  const auto to = matrix_ref<To>(result);
  parallel_for(
      "convert", Exec(), from.rows, KOKKOS_LAMBDA(std::int64_t i) {
        for (std::int64_t c = 0; c < from.columns; ++c) to(i, c) = static_cast<To>(from(i, c));
      });
  return result;
}

void fill(const Features<float>& matrix, float value) {
  const auto to = matrix_ref<float>(matrix);
  parallel_for(
      "fill", Exec(), to.rows * to.row_stride,
      KOKKOS_LAMBDA(std::int64_t i) { to.data[i] = value; });
}

template <class T>
reference::Matrix probe_columns(const Features<T>& matrix) {
  const auto from = matrix_ref<const T>(matrix);
  const Kokkos::View<double**, Kokkos::LayoutRight, Space> probes("probes", from.rows, 3);
  parallel_for(
      "probe", Exec(), from.rows, KOKKOS_LAMBDA(std::int64_t i) {
        for (int c = 0; c < 3; ++c) probes(i, c) = from(i, (from.columns - 1) * c / 2);
      });
  return support::download_matrix<Exec>(probes);
}

template Features<hopfuse::BFloat16> converted(const Features<float>&);
template reference::Matrix probe_columns(const Features<float>&);
template reference::Matrix probe_columns(const Features<hopfuse::BFloat16>&);

}  // namespace bench
