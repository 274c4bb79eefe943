#include "hopfuse/dist/trainer.hpp"

#include "hopfuse/dist/aggregate.hpp"

namespace hopfuse::dist {
namespace {

template <class Exec>
struct AggregateOwnRoots {
  using Space = typename Exec::memory_space;
  using Roots = detail::Array<NodeId, Exec>;

  Ranks ranks;
  /// Made by the first call, since the trainer chooses and indexes the edges.
  std::optional<PartitionedGraph<Space>> graph = std::nullopt;
  Roots ids = {};

  void operator()(const Exec& exec, const Dataset<Space>& own, const Roots& roots,
                  const nn::Matrix<Exec>& out, const AggregateOptions& options) {
    if (!graph) graph.emplace(ranks, own.graph);
    if (ids.size() < roots.size()) ids = detail::allocate<NodeId*>(exec, "batch", 2 * roots.size());
    const Roots shifted(ids.data(), roots.size());
    const NodeId first = graph->first_node();
    detail::parallel_for(
        "hopfuse::number_roots", exec, static_cast<std::int64_t>(roots.size()),
        KOKKOS_LAMBDA(std::int64_t i) { shifted(i) = first + roots(i); });
    dist::sample_aggregate(exec, *graph, std::get<nn::Matrix<Exec>>(own.x), shifted, out, options,
                           &own.x_cache);
  }
};

}  // namespace

template <class Exec>
nn::Trainer<Exec> make_trainer(const Exec& exec, const Ranks& ranks,
                               const Dataset<typename Exec::memory_space>& data, Holding holding,
                               const nn::Recipe& recipe, nn::Use use) {
  return ranks.together([&] {
    detail::require(holding == Holding::everything || recipe.model == nn::ModelKind::nested_mean,
                    "only nested-mean trains on a partitioned graph");
    if (holding == Holding::everything || ranks.size() == 1) {
      return nn::Trainer<Exec>(exec, data, recipe, use, {ranks});
    }
    auto own = data;
    own.graph = data.graph.at(detail::Partition(ranks, data.graph.csr()).origin);
    return nn::Trainer<Exec>(exec, own, recipe, use, {ranks, AggregateOwnRoots<Exec>{ranks}});
  });
}

#define HOPFUSE_INSTANTIATE(Exec)                                                      \
  template nn::Trainer<Exec> make_trainer(const Exec&, const Ranks&,                   \
                                          const Dataset<Exec::memory_space>&, Holding, \
                                          const nn::Recipe&, nn::Use);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::dist
