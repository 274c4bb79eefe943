// FuseSampleAgg's node model: a perceptron over a node's own features and their nested mean.

#include "hopfuse/nn/encoder.hpp"
#include "hopfuse/nn/node_model.hpp"

namespace hopfuse::nn {
namespace {

template <class Exec>
class NestedMean : public NodeModel<Exec> {
 public:
  NestedMean(const Exec& exec, const NodeTask<Exec>& task, const Recipe& r)
      : NodeModel<Exec>(exec, r,
                        {linear_shape("layer1", 2 * r.inputs, r.hidden, r.inputs),
                         linear_shape("layer2", r.hidden, r.outputs, r.hidden)},
                        task) {}

  void start_training(const Exec& exec) override {
    const int size = this->batches_.size;
    for (Slot& slot : slots_) {
      slot = {detail::allocate<NodeId*>(exec, "batch", size),
              detail::allocate<int*>(exec, "batch", size),
              make_linear_input(exec, size, 2 * this->recipe.inputs)};
    }
    layers_ = {exec, this->parameters[0], this->parameters[1], size, true};
    scores_ = make_features<float>(exec, "scores", size, this->recipe.outputs);
    this->losses = detail::allocate<double*>(exec, "losses", size);
  }

  void prepare(const Exec& exec, int slot) override {
    const Slot& batch = slots_[slot];
    this->choose_batch(exec, slot, batch.roots.data(), batch.labels.data());
    gather(exec, batch.roots, this->seed_at(&this->step(slot)->seed), batch.input);
  }

  void learn(const Exec& exec, int slot) override {
    const Slot& batch = slots_[slot];
    const Dropout drop = this->dropout_of(slot, 0);
    layers_.forward(exec, batch.input, scores_, drop);
    loss_and_gradient(exec, Loss::cross_entropy, scores_,
                      {batch.labels.data(), this->step(slot), this->losses.data()});
    layers_.backward(exec, batch.input, scores_, drop);
  }

  Matrix<Exec> predict(const Exec& exec) override {
    const Recipe& r = this->recipe;
    const NodeId nodes = this->task_.graph.num_nodes();
    const std::int64_t run = rows_to_predict_at_once(nodes, 2 * r.inputs + r.hidden);
    const Matrix<Exec> scores = make_features<float>(exec, "scores", nodes, r.outputs);
    const Matrix<Exec> inputs = make_linear_input(exec, run, 2 * r.inputs);
    const Perceptron<Exec> layers(exec, this->parameters[0], this->parameters[1], run, false);
    this->for_runs_of_nodes(exec, nodes, run, [&](std::int64_t first, const auto& roots) {
      const Matrix<Exec> input = rows_of(inputs, 0, roots.size());
      gather(exec, roots, this->evaluation_seed(), input);
      layers.forward(exec, input, rows_of(scores, first, roots.size()));
    });
    return scores;
  }

 private:
  struct Slot {
    detail::Array<NodeId, Exec> roots;
    detail::Array<int, Exec> labels;
    Matrix<Exec> input;
  };

  template <class Roots>
  void gather(const Exec& exec, const Roots& roots, const Seed& seed,
              const Matrix<Exec>& input) const {
    gather_inputs(exec, this->task_.graph, this->task_.x, roots,
                  this->mean_over(this->recipe.selection(this->recipe.fanouts, seed)), input);
  }

  std::array<Slot, slot_count> slots_;
  Perceptron<Exec> layers_;
  Matrix<Exec> scores_;
};

}  // namespace

template <class Exec>
ModelPointer<Exec> make_nested_mean(const Exec& exec, const NodeTask<Exec>& task,
                                    const Recipe& recipe) {
  return std::make_unique<NestedMean<Exec>>(exec, task, recipe);
}

#define HOPFUSE_INSTANTIATE(Exec) \
  template ModelPointer<Exec> make_nested_mean(const Exec&, const NodeTask<Exec>&, const Recipe&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::nn
