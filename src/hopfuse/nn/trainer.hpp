#pragma once

#include <memory>

#include "hopfuse/graph/dataset.hpp"
#include "hopfuse/graph/knowledge_graph.hpp"
#include "hopfuse/nn/parallel.hpp"
#include "hopfuse/nn/recipe.hpp"

namespace hopfuse::nn {

/// The nodes of a mask, or the triples of a file.
enum class Split { train, validation, test };

/// "accuracy"; or "mrr", "hits_at_1", "hits_at_3" and "hits_at_10". Empty for an empty split.
using Scores = std::vector<std::pair<std::string, double>>;

/// A model that only predicts needs no labels.
enum class Use { training, prediction };

/// A knowledge graph as kg takes it.
template <class MemorySpace>
struct Facts {
  /// Over the entities: what the encoder samples.
  Graph<MemorySpace> graph;
  std::int64_t relations = 0;
  /// By Split.
  std::array<std::vector<Triple>, 3> triples;
};

/// With the undirected graph of the training triples, without parallel edges.
template <class Exec>
Facts<typename Exec::memory_space> facts_of(const Exec& exec, const KnowledgeGraph& knowledge);

/// Whether the Trainer will draw a split, 60 : 20 : 20 from the seed. Collective.
template <class MemorySpace>
bool lacks_masks(const Dataset<MemorySpace>& data, const Ranks& ranks = {}) {
  return !ranks.any(data.train_mask.size() + data.val_mask.size() + data.test_mask.size() > 0);
}

/// A model with its data and its optimiser. The same seed gives the same batches and samples on
/// every backend, and a step depends on nothing but the parameters and its number.
template <class Exec>
class Trainer {
 public:
  using Space = typename Exec::memory_space;

  /// For nested_mean, sage and gcn, on float features. Shares the data's arrays. Throws Error for a
  /// label out of range, masks that overlap, or data that does not fit the recipe.
  Trainer(const Exec& exec, const Dataset<Space>& data, const Recipe& recipe,
          Use use = Use::training, const Parallel<Exec>& parallel = {});
  /// For kg.
  Trainer(const Exec& exec, const Facts<Space>& facts, const Recipe& recipe);
  Trainer(Trainer&&) noexcept;
  Trainer& operator=(Trainer&&) noexcept;
  ~Trainer();

  /// With what was left to the data filled in.
  const Recipe& recipe() const;
  /// Where all its work runs.
  const Exec& instance() const;
  /// The batches that cover the training split once.
  std::int64_t steps_per_epoch() const;
  /// The recipe's length in steps.
  std::int64_t total_steps() const;
  /// Counting those that are only queued.
  std::int64_t steps_done() const;

  /// Queues that many steps. After the first two, a step allocates nothing and waits for nothing:
  /// on CUDA it is one launch of a graph, which prepares the next batch beside it. Several ranks
  /// prepare it while their gradients are summed, and wait for that.
  void run(std::int64_t steps);

  /// Waits, and returns the mean loss of the steps since the last call, or 0 if there were none.
  /// Throws Error if it is not finite.
  double take_loss();

  /// Waits. Throws Error if a parameter is no longer finite.
  void require_finite() const;

  /// Waits. The class scores of every node, or the embedding of every entity. The next call of any
  /// member may overwrite them.
  Matrix<Exec> predict();
  /// Waits. Scores the present parameters on that split.
  Scores evaluate(Split split);

  /// The parameters, which may be read and written between runs.
  const std::vector<Parameter<Exec>>& parameters() const;
  /// Goes on from that step, as after loading a checkpoint.
  void set_steps_done(std::int64_t steps);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hopfuse::nn
