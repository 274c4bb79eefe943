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
    const int size = this->part_size();
    for (Slot& slot : slots_) {
      slot = {this->make_part(exec, size), make_linear_input(exec, size, 2 * this->recipe.inputs)};
    }
    layers_ = {exec, this->parameters[0], this->parameters[1], size, true};
    scores_ = make_features<float>(exec, "scores", size, this->recipe.outputs);
    this->losses = detail::allocate<double*>(exec, "losses", size);
  }

  void prepare(const Exec& exec, int slot) override {
    BatchPart<Exec>& batch = slots_[slot].batch;
    this->choose_batch(exec, slot, batch);
    gather(exec, detail::Array<NodeId, Exec>(batch.roots.data(), batch.size),
           this->seed_at(&this->step(slot)->seed), slots_[slot].input);
  }

  void learn(const Exec& exec, int slot) override {
    const BatchPart<Exec>& batch = slots_[slot].batch;
    if (batch.size == 0) return Kokkos::deep_copy(exec, this->parameters.dense_gradients(), 0.0F);
    const Matrix<Exec> input = rows_of(slots_[slot].input, 0, batch.size);
    const Matrix<Exec> scores = rows_of(scores_, 0, batch.size);
    const Dropout drop = this->dropout_of(slot, 0, batch.places.data());
    layers_.forward(exec, input, scores, drop);
    loss_and_gradient(exec, Loss::cross_entropy, scores,
                      {batch.labels.data(), this->step(slot), this->losses.data()});
    layers_.backward(exec, input, scores, drop);
  }

  Matrix<Exec> predict(const Exec& exec) override {
    const Recipe& r = this->recipe;
    const auto [first, end] = this->predicted_nodes();
    const Ranks owners = this->task_.parallel.owners();
    const std::int64_t run =
        rows_to_predict_at_once(end - first, (2 * r.inputs + r.hidden) * owners.size());
    const std::int64_t runs =
        owners.max(detail::ceil_div<std::int64_t>(end - first, std::max<std::int64_t>(run, 1)));
    const Matrix<Exec> scores = make_features<float>(exec, "scores", end - first, r.outputs);
    const Matrix<Exec> inputs = make_linear_input(exec, run, 2 * r.inputs);
    const Perceptron<Exec> layers(exec, this->parameters[0], this->parameters[1], run, false);
    this->for_runs_of_nodes(exec, first, end, runs, [&](std::int64_t before, const auto& roots) {
      gather(exec, roots, this->evaluation_seed(), inputs);
      layers.forward(exec, rows_of(inputs, 0, roots.size()), rows_of(scores, before, roots.size()));
    });
    return scores;
  }

 private:
  struct Slot {
    BatchPart<Exec> batch;
    Matrix<Exec> input;
  };

  void gather(const Exec& exec, const detail::Array<NodeId, Exec>& roots, const Seed& seed,
              const Matrix<Exec>& inputs) const {
    this->gather_inputs(exec, roots, this->recipe.selection(this->recipe.fanouts, seed),
                        rows_of(inputs, 0, roots.size()));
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
