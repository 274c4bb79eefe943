#include "hopfuse/graph/symmetry.hpp"

#include "hopfuse/core/random.hpp"
#include "hopfuse/graph/edge_runs.hpp"

namespace hopfuse {

template <class Exec>
bool is_symmetric(const Exec& exec, const Graph<typename Exec::memory_space>& graph,
                  const Ranks& ranks) {
  using Runs = detail::EdgeRuns<Exec>;
  const detail::Csr csr = graph.csr();
  if (ranks.sum(std::int64_t{csr.rows}) != csr.columns) return false;
  const NodeId first = graph.origin().node;
  std::uint64_t imbalance = 0;
  // An edge adds f(u) g(v) - f(v) g(u) for two hashes f and g, which its reverse takes away.
  Kokkos::parallel_reduce(
      "hopfuse::symmetry", detail::Range<Exec>(exec, 0, Runs{csr}.count()),
      KOKKOS_LAMBDA(EdgeId run, std::uint64_t & sum) {
        const detail::RandomStream hash(0);
        Runs{csr}.for_each(run, [&](NodeId row, EdgeId begin, EdgeId end) {
          std::uint64_t hashes = 0;
          std::uint64_t turned = 0;
          for (EdgeId e = begin; e < end; ++e) {
            const std::uint64_t bits = hash.bits(csr.neighbors[e]);
            hashes += bits;
            turned += bits << 32 | bits >> 32;
          }
          const std::uint64_t own = hash.bits(first + row);
          sum += hashes * (own << 32 | own >> 32) - own * turned;
        });
      },
      imbalance);
  std::uint64_t total = 0;
  for (const std::int64_t part : ranks.gather(static_cast<std::int64_t>(imbalance))) total += part;
  return total == 0;
}

#define HOPFUSE_INSTANTIATE(Exec) \
  template bool is_symmetric(const Exec&, const Graph<Exec::memory_space>&, const Ranks&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse
