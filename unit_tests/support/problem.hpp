#pragma once
// One call of the library, described on the host, so that a test reads alike for every backend.

#include <random>

#include "hopfuse/aggregate/options.hpp"
#include "support/reference.hpp"

namespace support {

enum class Storage { float32, float64, bfloat16 };
enum class Layout { padded, right, left, strided };

struct Problem : reference::Selection {
  reference::Graph graph;
  reference::Matrix x;
  std::vector<std::int32_t> roots;
  hopfuse::Reduce reduce = hopfuse::Reduce::mean;
  bool deterministic = false;
  std::optional<std::size_t> budget;
  hopfuse::Sharing sharing = hopfuse::Sharing::automatic;
  hopfuse::KernelPath path = hopfuse::KernelPath::fastest;
  Storage storage = Storage::float32;
  Layout layout = Layout::padded;
  bool wide_offsets = true;
  bool with_first_hop = false;
  /// The forward call saves them, and the backward call reads them.
  bool with_samples = false;

  Problem(reference::Graph rows, reference::Matrix features, std::vector<std::int32_t> root_ids,
          std::vector<int> hop_fanouts);

  /// Without the time rule, whose root times belong to a backend.
  hopfuse::AggregateOptions options() const;
  int hops() const { return static_cast<int>(fanouts.size()); }
  reference::Forest forest() const;
  reference::Matrix expected() const;
  /// What the storage type allows in reference::distance.
  double tolerance() const { return storage == Storage::float64 ? 1e-12 : 2e-5; }
  std::string describe() const;
};

struct Outputs {
  reference::Matrix out;
  reference::Matrix first_hop;
  reference::Padded samples;
};

/// The outputs are full of NaN before the call.
template <class Exec>
Outputs run_forward(const Problem& problem);

/// Returns `grad_x` with the gradient added. The first hop, if wanted, gets `grad_out` too.
template <class Exec>
reference::Matrix run_backward(const Problem& problem, const reference::Matrix& grad_out,
                               const reference::Matrix& grad_x);

struct Sampled {
  reference::Padded nodes;
  reference::PaddedEdges edges;
  /// Empty for a graph without times.
  reference::PaddedEdges times;
};

template <class Exec>
Sampled run_sample(const Problem& problem);

/// Blocks of exact size, or else those sized for the worst case.
template <class Exec>
std::vector<reference::Block> run_blocks(const Problem& problem, bool exact);

using Random = std::mt19937_64;

inline int below(Random& random, int bound) { return static_cast<int>(random() % bound); }

template <class T>
T one_of(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[below(random, static_cast<int>(choices.size()))];
}

/// Multiples of 1/16 in [-2, 2], which every storage type holds exactly and which often tie.
reference::Matrix random_matrix(Random& random, std::int64_t rows, std::int64_t columns);
/// Has parallel edges, self loops and a few hubs.
reference::Graph random_graph(Random& random, int nodes, int typical_degree, double empty_share);
/// Skewed weights, of which some are 0, and unsorted times around 0, of which many tie.
void add_edge_data(Random& random, reference::Graph& graph);
std::vector<std::int32_t> random_roots(Random& random, int count, int nodes);
/// Draws every setting.
Problem random_problem(Random& random);
std::vector<std::int32_t> first_nodes(int count);

}  // namespace support
