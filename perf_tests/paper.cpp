#include "paper.hpp"

#include "hopfuse/core/random.hpp"

namespace bench {
namespace {

using hopfuse::NodeId;
using hopfuse::detail::Csr;
using hopfuse::detail::matrix_ref;
using Policy = Kokkos::TeamPolicy<Exec>;
using Member = Policy::member_type;

constexpr int team_size = hopfuse::detail::is_host<Exec> ? 1 : 128;

KOKKOS_INLINE_FUNCTION void fill_reservoir(const Csr& graph, NodeId node, std::uint32_t& state,
                                           NodeId* reservoir, int size) {
  const std::int64_t first = node < 0 ? 0 : graph.offset(node);
  const auto degree = static_cast<int>(node < 0 ? 0 : graph.offset(node + 1) - first);
  // The reservoir holds positions, so that the scan does not wait for memory.
  for (int j = 0; j < size; ++j) reservoir[j] = j < degree ? j : -1;
#ifdef __CUDA_ARCH__
#pragma unroll 4
#endif
  for (int j = size; j < degree; ++j) {
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    const auto place = static_cast<std::uint32_t>(std::uint64_t{state} * (j + 1U) >> 32);
    if (place < static_cast<std::uint32_t>(size)) reservoir[place] = j;
  }
  for (int j = 0; j < size && j < degree; ++j) reservoir[j] = graph.neighbors[first + reservoir[j]];
}

/// Calls visit(leaf, weight) for the leaves of one root.
template <class Visit>
KOKKOS_INLINE_FUNCTION void for_each_leaf(const NodeId* leaves, int k1, int k2,
                                          const Visit& visit) {
  int parents = 0;
  for (int p = 0; p < k1; ++p) parents += static_cast<int>(leaves[std::int64_t{p} * k2] >= 0);
  for (int p = 0; p < k1; ++p, leaves += k2) {
    int children = 0;
    for (int j = 0; j < k2; ++j) children += static_cast<int>(leaves[j] >= 0);
    const float weight = 1 / static_cast<float>(parents * children);
    for (int j = 0; j < children; ++j) visit(leaves[j], weight);
  }
}

/// A CPU walks each row once; a GPU gives each thread its own columns.
template <class Visit>
KOKKOS_INLINE_FUNCTION void for_each_element(const Member& team, const NodeId* leaves, int k1,
                                             int k2, int width, const Visit& visit) {
  if (hopfuse::detail::is_host<Exec>) {
    for_each_leaf(leaves, k1, k2, [&](NodeId leaf, float weight) {
      for (int c = 0; c < width; ++c) visit(leaf, c, weight);
    });
  } else {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, width), [&](int c) {
      for_each_leaf(leaves, k1, k2, [&](NodeId leaf, float weight) { visit(leaf, c, weight); });
    });
  }
}

}  // namespace

void paper_forward(const Workload& workload, const Roots& roots, const hopfuse::Fanouts& fanouts,
                   std::uint64_t seed, const hopfuse::Samples<Space>& samples,
                   const Features<float>& out) {
  const Csr graph = workload.graph.csr();
  const auto x = matrix_ref<const float>(workload.x);
  const auto to = matrix_ref<float>(out);
  const auto hop1 = matrix_ref<NodeId>(samples.hops[0]);
  const auto hop2 = matrix_ref<NodeId>(samples.hops[1]);
  const int k1 = fanouts[0];
  const int k2 = fanouts[1];
  const auto width = static_cast<int>(x.columns);
  using Sums = Kokkos::View<float*, Exec::scratch_memory_space, Kokkos::MemoryUnmanaged>;
  Kokkos::parallel_for(
      "paper",
      Policy(static_cast<int>(to.rows), team_size)
          .set_scratch_size(0, Kokkos::PerTeam(Sums::shmem_size(width))),
      KOKKOS_LAMBDA(const Member& team) {
        const int i = team.league_rank();
        const Sums sums(team.team_scratch(0), width);
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, width), [&](int c) { sums(c) = 0; });
        if (team.team_rank() == 0) {
          auto state = static_cast<std::uint32_t>(hopfuse::detail::RandomStream(seed).bits(i) | 1U);
          fill_reservoir(graph, roots(i), state, hop1.row(i), k1);
          for (int p = 0; p < k1; ++p)
            fill_reservoir(graph, hop1(i, p), state, hop2.row(i) + std::int64_t{p} * k2, k2);
        }
        team.team_barrier();
        for_each_element(team, hop2.row(i), k1, k2, width, [&](NodeId leaf, int c, float weight) {
          sums(c) += weight * x.row(leaf)[c];
        });
        Kokkos::parallel_for(Kokkos::TeamThreadRange(team, width),
                             [&](int c) { to(i, c) = sums(c); });
      });
}

void paper_backward(const hopfuse::Samples<Space>& samples, const Features<float>& grad_out,
                    const Features<float>& grad_x) {
  const auto from = matrix_ref<const float>(grad_out);
  const auto to = matrix_ref<float>(grad_x);
  const auto leaves = matrix_ref<NodeId>(samples.hops[1]);
  const auto k1 = static_cast<int>(samples.hops[0].extent(1));
  const auto k2 = static_cast<int>(leaves.columns) / k1;
  Kokkos::parallel_for(
      "paper", Policy(static_cast<int>(from.rows), team_size), KOKKOS_LAMBDA(const Member& team) {
        const int i = team.league_rank();
        for_each_element(team, leaves.row(i), k1, k2, static_cast<int>(to.columns),
                         [&](NodeId leaf, int c, float weight) {
                           Kokkos::atomic_add(to.row(leaf) + c, weight * from.row(i)[c]);
                         });
      });
}

}  // namespace bench
