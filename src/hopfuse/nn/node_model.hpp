#pragma once
// What the models that classify nodes have in common.

#include "hopfuse/nn/model.hpp"

namespace hopfuse::nn {

/// A data set as a recipe sees it.
template <class Exec>
struct NodeTask {
  /// Only the edges that the recipe may use, indexed for its rule.
  Graph<typename Exec::memory_space> graph;
  detail::Array<double, Exec> weights;
  Matrix<Exec> x;
  /// Keeps features that are in host memory, and their cache.
  Dataset<typename Exec::memory_space> source;
  /// Empty for prediction, as the splits are.
  detail::Array<int, Exec> labels;
  /// The labelled nodes of each Split.
  std::array<detail::Array<NodeId, Exec>, 3> splits;
  Parallel<Exec> parallel;
  /// The training nodes of the ranks before this one, and of all, if the graph is partitioned.
  std::int64_t first_example = 0;
  std::int64_t examples = 0;
};

/// One rank's part of a batch.
template <class Exec>
struct BatchPart {
  /// It may have room for more after them.
  detail::Array<NodeId, Exec> roots;
  /// Padding is some node with the label -1.
  detail::Array<int, Exec> labels;
  /// Each root's place in the whole batch.
  detail::Array<int, Exec> places;
  int size = 0;
};

template <class Exec>
class NodeModel : public Model<Exec> {
 public:
  NodeModel(const Exec& exec, const Recipe& fitted, const std::vector<ParameterShape>& shapes,
            const NodeTask<Exec>& task)
      : Model<Exec>(exec, fitted, shapes), task_(task), batches_(task.examples, fitted) {}

  std::int64_t steps_per_epoch() const override { return batches_.per_epoch(); }
  Scores evaluate(const Exec& exec, const Matrix<Exec>& predicted, Split split) override;

 protected:
  /// The most roots that this rank has in a batch. Unless the graph is partitioned, it has them
  /// all, from rank * part_size() on.
  int part_size() const {
    const Parallel<Exec>& parallel = task_.parallel;
    return parallel.is_partitioned() ? batches_.size
                                     : detail::ceil_div(batches_.size, parallel.ranks.size());
  }
  BatchPart<Exec> make_part(const Exec& exec, std::int64_t rows) const;
  void choose_batch(const Exec& exec, int slot, BatchPart<Exec>& part) const;

  /// The run of the task's nodes that this rank predicts.
  std::pair<NodeId, NodeId> predicted_nodes() const;

  /// Writes each root's nested mean, and beside it its own row, into a linear layer's input.
  void gather_inputs(const Exec& exec, const detail::Array<NodeId, Exec>& roots,
                     const Selection& selection, const Matrix<Exec>& input) const;

  const NodeTask<Exec> task_;
  const Batches batches_;
};

template <class Exec>
ModelPointer<Exec> make_nested_mean(const Exec& exec, const NodeTask<Exec>& task,
                                    const Recipe& recipe);
template <class Exec>
ModelPointer<Exec> make_sage(const Exec& exec, const NodeTask<Exec>& task, const Recipe& recipe);
template <class Exec>
ModelPointer<Exec> make_gcn(const Exec& exec, const NodeTask<Exec>& task, Recipe recipe);

}  // namespace hopfuse::nn
