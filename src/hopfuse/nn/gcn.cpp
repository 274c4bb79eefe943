// Two graph convolutions over the whole graph, without biases.

#include "hopfuse/core/search.hpp"
#include "hopfuse/nn/lanes.hpp"
#include "hopfuse/nn/node_model.hpp"
#include "hopfuse/propagate/propagation.hpp"

namespace hopfuse::nn {
namespace {

using namespace detail;

struct InverseRowSums {
  MatrixRef<float> x;
  float* scales;

  template <class Lanes>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes& lanes, std::int64_t i) const {
    const float sum = lanes.sum(static_cast<int>(x.columns), [&](int c) { return x(i, c); });
    lanes.once([&] { scales[i] = sum != 0 ? 1 / sum : 1; });
  }
};

template <class Exec>
bool has_negative(const Exec& exec, const MatrixRef<float>& x) {
  const auto is_negative = KOKKOS_LAMBDA(std::int64_t i) {
    bool any = false;
    for (std::int64_t c = 0; c < x.columns; ++c) any |= x(i, c) < 0;
    return any;
  };
  return find_first("hopfuse::find_negative", exec, x.rows, is_negative).has_value();
}

/// The labels of the nodes to train on, and -1 for the others.
template <class Exec>
Array<int, Exec> training_labels(const Exec& exec, const NodeTask<Exec>& task, Step* steps) {
  const auto labels = allocate<int*>(exec, "labels", task.labels.size());
  const NodeId* const nodes = task.splits[0].data();
  const int* const all = task.labels.data();
  const auto count = static_cast<int>(task.splits[0].size());
  Kokkos::deep_copy(exec, labels, -1);
  parallel_for(
      "hopfuse::choose_batch", exec, count, KOKKOS_LAMBDA(std::int64_t i) {
        labels(nodes[i]) = all[nodes[i]];
        for (int slot = 0; i == 0 && slot < slot_count; ++slot) steps[slot].examples = count;
      });
  return labels;
}

/// Â X W, which propagates the narrower of X and X W.
template <class Exec>
class Convolution {
 public:
  using Plan = Propagation<float, typename Exec::memory_space>;
  Matrix<Exec> output;

  Convolution(const Exec& exec, const Plan& plan, const Parameter<Exec>& weights, NodeId nodes)
      : output(make_features<float>(exec, "a layer", nodes, weights.value.extent(1))),
        plan_(plan),
        weights_(weights),
        narrows_(weights.value.extent(1) < weights.value.extent(0)),
        between_(
            make_features<float>(exec, "a layer", nodes, weights.value.extent(narrows_ ? 1 : 0))) {}

  void forward(const Exec& exec, const Matrix<Exec>& input) const {
    if (narrows_) {
      linear(exec, weights_, input, between_);
      plan_.apply(exec, between_, output);
    } else {
      plan_.apply(exec, input, between_);
      linear(exec, weights_, between_, output);
    }
  }

  void backward(const Exec& exec, const Matrix<Exec>& input, const Matrix<Exec>& grad_output,
                const Matrix<Exec>& grad_input = {}) const {
    if (narrows_) {
      plan_.apply(exec, grad_output, between_, {true});
      linear_backward(exec, weights_, input, between_, grad_input);
    } else if (grad_input.size() == 0) {
      linear_backward(exec, weights_, between_, grad_output);
    } else {
      // The weights' gradient has read it by the time that it is overwritten.
      linear_backward(exec, weights_, between_, grad_output, between_);
      plan_.apply(exec, between_, grad_input, {true});
    }
  }

 private:
  Plan plan_;
  Parameter<Exec> weights_;
  bool narrows_;
  Matrix<Exec> between_;
};

/// One forward pass would not repay an order.
PropagationOptions plan_for(const Recipe& recipe, bool trains) {
  return {Norm::gcn, Reduce::sum, recipe.algorithm, trains ? recipe.order : NodeOrder::none,
          false,     trains};
}

ParameterShape glorot(const char* name, std::int64_t inputs, std::int64_t outputs, bool decays) {
  return {name,  inputs, outputs, std::sqrt(6 / static_cast<double>(inputs + outputs)),
          false, decays};
}

template <class Exec>
class Gcn : public NodeModel<Exec> {
 public:
  Gcn(const Exec& exec, const NodeTask<Exec>& task, const Recipe& r)
      : NodeModel<Exec>(exec, r,
                        {glorot("layer1", r.inputs, r.hidden, true),
                         glorot("layer2", r.hidden, r.outputs, false)},
                        task),
        nodes_(task.graph.num_nodes()),
        plan_(exec, task.graph, plan_for(r, task.labels.size() > 0), task.weights),
        first_(exec, plan_, this->parameters[0], nodes_),
        second_(exec, plan_, this->parameters[1], nodes_) {
    if (r.scaling == Scaling::never) return;
    scales_ = allocate<float*>(exec, "row scales", nodes_);
    for_each_row("hopfuse::sum_features", exec, nodes_,
                 InverseRowSums{matrix_ref<float>(task.x), scales_.data()});
    input_ = make_features<float>(exec, "scaled features", nodes_, r.inputs);
  }

  std::int64_t steps_per_epoch() const override { return 1; }

  void start_training(const Exec& exec) override {
    const Recipe& r = this->recipe;
    if (r.dropout > 0 && input_.size() == 0)
      input_ = make_features<float>(exec, "dropped features", nodes_, r.inputs);
    labels_ = training_labels(exec, this->task_, this->step(0));
    grad_hidden_ = make_features<float>(exec, "a gradient", nodes_, r.hidden);
    this->losses = allocate<double*>(exec, "losses", nodes_);
  }

  void prepare(const Exec& /*exec*/, int /*slot*/) override {}

  void learn(const Exec& exec, int slot) override {
    const Dropout drop = this->dropout_of(slot, 1);
    const Matrix<Exec> input = forward(exec, this->dropout_of(slot, 0), drop);
    loss_and_gradient(exec, Loss::cross_entropy, second_.output,
                      {labels_.data(), this->step(slot), this->losses.data()});
    second_.backward(exec, first_.output, second_.output, grad_hidden_);
    relu_backward(exec, first_.output, grad_hidden_, drop);
    first_.backward(exec, input, grad_hidden_);
  }

  Matrix<Exec> predict(const Exec& exec) override {
    forward(exec, {}, {});
    return second_.output;
  }

 private:
  /// Returns the first layer's input.
  Matrix<Exec> forward(const Exec& exec, const Dropout& of_input, const Dropout& of_hidden) const {
    const bool changes = of_input.rate > 0 || scales_.size() > 0;
    if (changes) dropout(exec, of_input, this->task_.x, input_, scales_.data());
    const Matrix<Exec>& input = changes ? input_ : this->task_.x;
    first_.forward(exec, input);
    relu(exec, first_.output, of_hidden);
    second_.forward(exec, first_.output);
    return input;
  }

  const NodeId nodes_;
  const typename Convolution<Exec>::Plan plan_;
  const Convolution<Exec> first_;
  const Convolution<Exec> second_;
  Array<float, Exec> scales_;
  Array<int, Exec> labels_;
  Matrix<Exec> input_;
  Matrix<Exec> grad_hidden_;
};

}  // namespace

template <class Exec>
ModelPointer<Exec> make_gcn(const Exec& exec, const NodeTask<Exec>& task, Recipe recipe) {
  if (recipe.scaling == Scaling::if_not_negative) {
    recipe.scaling =
        has_negative(exec, matrix_ref<float>(task.x)) ? Scaling::never : Scaling::always;
  }
  return std::make_unique<Gcn<Exec>>(exec, task, recipe);
}

#define HOPFUSE_INSTANTIATE(Exec) \
  template ModelPointer<Exec> make_gcn(const Exec&, const NodeTask<Exec>&, Recipe);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::nn
