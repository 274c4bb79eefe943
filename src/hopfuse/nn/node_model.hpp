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
  /// Empty for prediction, as the splits are.
  detail::Array<int, Exec> labels;
  /// The labelled nodes of each Split.
  std::array<detail::Array<NodeId, Exec>, 3> splits;
};

template <class Exec>
class NodeModel : public Model<Exec> {
 public:
  NodeModel(const Exec& exec, const Recipe& fitted, const std::vector<ParameterShape>& shapes,
            const NodeTask<Exec>& task)
      : Model<Exec>(exec, fitted, shapes),
        task_(task),
        batches_(static_cast<std::int64_t>(task.splits[0].size()), fitted) {}

  std::int64_t steps_per_epoch() const override { return batches_.per_epoch(); }
  Scores evaluate(const Exec& exec, const Matrix<Exec>& predicted, Split split) override;

 protected:
  /// Writes the slot's batch. Padding is some node with the label -1.
  void choose_batch(const Exec& exec, int slot, NodeId* roots, int* labels) const;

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
