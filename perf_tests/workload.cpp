#include "workload.hpp"

#include <numeric>
#include <optional>
#include <random>

#include "hopfuse/core/random.hpp"

namespace bench {
namespace {

using hopfuse::detail::matrix_ref;
using hopfuse::detail::parallel_for;

std::optional<Workload> current;

}  // namespace

Workload& Workload::get(const std::string& shape, int width) {
  hopfuse::GraphShape wanted = hopfuse::shape_like(shape);
  if (width > 0) wanted.feature_width = width;
  if (!current || current->shape.name != shape ||
      current->shape.feature_width != wanted.feature_width) {
    release();
    const auto data = hopfuse::generate(Exec(), wanted);
    const auto* const x = std::get_if<Features<float>>(&data.x);
    current = {wanted, data.graph, support::download<Exec>(data.graph),
               x != nullptr ? *x : Features<float>(), data};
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

hopfuse::EdgeData<Space> Workload::edge_data(hopfuse::IndexKind kind) {
  if (kind.by_weight && weights.size() == 0) {
    weights = log_normal_weights(graph.num_edges());
    host_graph.weights = support::download<Exec>(weights);
  }
  if (kind.by_time && host_graph.times.empty())
    host_graph.times = support::download<Exec>(data.times);
  return {weights, data.times};
}

hopfuse::Graph<Space> Workload::indexed(hopfuse::IndexKind kind) {
  if (!last_index || last_index->first.by_time != kind.by_time ||
      last_index->first.by_weight != kind.by_weight) {
    last_index.reset();
    last_index.emplace(kind, hopfuse::index_edges(Exec(), graph, edge_data(kind), kind));
  }
  return last_index->second;
}

Weights log_normal_weights(hopfuse::EdgeId edges) {
  const Weights weights = hopfuse::detail::allocate<double*>(Exec(), "weights", edges);
  parallel_for(
      "draw weights", Exec(), edges, KOKKOS_LAMBDA(hopfuse::EdgeId e) {
        weights(e) = ::exp(3 * hopfuse::detail::RandomStream(7).normal(e));
      });
  return weights;
}

reference::Selection last_year(const std::vector<int>& fanouts, std::int64_t roots) {
  constexpr std::int64_t day = 86'400;
  reference::Selection rule{fanouts};
  rule.window = {335 * day, 700 * day};
  rule.root_times.assign(roots, 700 * day);
  rule.order = reference::Order::at_or_before;
  return rule;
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
