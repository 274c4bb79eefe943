// Two layers of GraphSAGE. The first runs on the batch and on its padded picks, so that the second
// and its gradient need no atomics.

#include "hopfuse/core/search.hpp"
#include "hopfuse/nn/encoder.hpp"
#include "hopfuse/nn/node_model.hpp"
#include "hopfuse/propagate/propagation.hpp"

namespace hopfuse::nn {
namespace {

using namespace detail;

/// The rows of the first layer are the roots, and then `fanout` places for each root.
struct Tree {
  int roots;
  int fanout;
  NodeId* nodes;
  /// How many of its places each root has filled.
  int* sizes;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t first_pick(std::int64_t root) const {
    return roots + root * fanout;
  }
};

/// Padding becomes its root, whose rows are in the cache, and gets no gradient.
template <class Exec>
void fill_padding(const Exec& exec, const Tree& tree) {
  parallel_for(
      "hopfuse::fill_padding", exec, tree.roots, KOKKOS_LAMBDA(std::int64_t root) {
        NodeId* const picks = tree.nodes + tree.first_pick(root);
        const int size = tree.sizes[root] =
            partition_point(tree.fanout, [&](int j) { return picks[j] != no_node; });
        for (int j = size; j < tree.fanout; ++j) picks[j] = tree.nodes[root];
      });
}

/// The picks' rows in the whole batch, of which the tree has the roots from `first_root` on.
template <class Exec>
void place_picks(const Exec& exec, const Tree& tree, int first_root, int all_roots, int* places) {
  parallel_for(
      "hopfuse::place_picks", exec, std::int64_t{tree.roots} * tree.fanout,
      KOKKOS_LAMBDA(std::int64_t i) {
        places[tree.roots + i] =
            static_cast<int>(all_roots + std::int64_t{first_root} * tree.fanout + i);
      });
}

template <class Exec>
void pool(const Exec& exec, const Tree& tree, const MatrixRef<float>& hidden,
          const MatrixRef<float>& pooled) {
  for_each_entry(
      "hopfuse::pool", exec, tree.roots, hidden.columns,
      KOKKOS_LAMBDA(std::int64_t root, std::int64_t c) {
        float sum = 0;
        for (int j = 0; j < tree.sizes[root]; ++j) sum += hidden.row(tree.first_pick(root) + j)[c];
        pooled.row(root)[c] = sum / static_cast<float>(max(tree.sizes[root], 1));
        pooled.row(root)[hidden.columns + c] = hidden.row(root)[c];
      });
}

template <class Exec>
void pool_backward(const Exec& exec, const Tree& tree, const MatrixRef<float>& pooled,
                   const MatrixRef<float>& hidden) {
  for_each_entry(
      "hopfuse::pool_backward", exec, tree.roots, hidden.columns,
      KOKKOS_LAMBDA(std::int64_t root, std::int64_t c) {
        const int size = tree.sizes[root];
        const float share = pooled.row(root)[c] / static_cast<float>(max(size, 1));
        for (int j = 0; j < tree.fanout; ++j)
          hidden.row(tree.first_pick(root) + j)[c] = j < size ? share : 0;
        hidden.row(root)[c] = pooled.row(root)[hidden.columns + c];
      });
}

template <class Exec>
void fill_with_row(const Exec& exec, const MatrixRef<float>& to, const float* row) {
  for_each_entry(
      "hopfuse::fill_with_bias", exec, to.rows, to.columns,
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t c) { to.row(i)[c] = row[c]; });
}

template <class Exec>
class Sage : public NodeModel<Exec> {
 public:
  using Space = typename Exec::memory_space;

  Sage(const Exec& exec, const NodeTask<Exec>& task, const Recipe& r)
      : NodeModel<Exec>(exec, r,
                        {linear_shape("layer1", 2 * r.inputs, r.hidden, r.inputs),
                         linear_shape("layer2", 2 * r.hidden, r.outputs, r.hidden)},
                        task),
        drawable_(order_for(task.graph, r.selection({1}, 0))) {}

  void start_training(const Exec& exec) override {
    const Recipe& r = this->recipe;
    const int longest = drawable_.degrees.max_degree;
    const bool takes_all = r.fanouts[0] == all_neighbors;
    require(!takes_all || (longest <= max_fanout && !r.replace),
            "sage pads its first hop, so a fanout of -1 there needs rows of at most ", max_fanout,
            " edges, and no replacement");
    fanout_ = takes_all ? longest : r.replace ? r.fanouts[0] : min(r.fanouts[0], longest);
    const int size = this->part_size();
    const std::int64_t rows = std::int64_t{size} * (1 + fanout_);
    for (Slot& slot : slots_) {
      slot = {this->make_part(exec, rows), allocate<Time*>(exec, "batch", r.time_order ? rows : 0),
              allocate<int*>(exec, "batch", size), make_linear_input(exec, rows, 2 * r.inputs)};
      place_picks(exec, tree_of(slot), this->task_.parallel.ranks.rank() * size,
                  this->batches_.size, slot.places.data());
      if (r.time_order) Kokkos::deep_copy(exec, slot.times, unbinding_time(*r.time_order));
    }
    hidden_ = make_features<float>(exec, "hidden rows", rows, r.hidden);
    grad_hidden_ = make_features<float>(exec, "a gradient", rows, r.hidden);
    pooled_ = make_linear_input(exec, size, 2 * r.hidden);
    grad_pooled_ = make_features<float>(exec, "a gradient", size, 2 * r.hidden);
    scores_ = make_features<float>(exec, "scores", size, r.outputs);
    this->losses = allocate<double*>(exec, "losses", size);
  }

  void prepare(const Exec& exec, int slot) override {
    const Recipe& r = this->recipe;
    Slot& batch = slots_[slot];
    const Tree tree = tree_of(batch);
    const Step* const step = this->step(slot);
    this->choose_batch(exec, slot, batch);
    Samples<Space> picks;
    picks.hops[0] = Kokkos::View<NodeId**, Kokkos::LayoutRight, Space>(tree.nodes + tree.roots,
                                                                       tree.roots, fanout_);
    Selection inner = r.selection({r.fanouts[1]}, this->seed_at(&step->second_seed));
    if (r.time_order) {
      picks.times[0] = Kokkos::View<Time**, Kokkos::LayoutRight, Space>(
          batch.times.data() + tree.roots, tree.roots, fanout_);
      inner.time.roots = batch.times;
    }
    sample(exec, this->task_.graph, Array<NodeId, Exec>(tree.nodes, tree.roots), picks,
           r.selection({fanout_}, this->seed_at(&step->seed)));
    fill_padding(exec, tree);
    this->gather_inputs(exec, batch.roots, inner, batch.input);
  }

  void learn(const Exec& exec, int slot) override {
    const Slot& batch = slots_[slot];
    const Parameters<Exec>& weights = this->parameters;
    const Dropout drop = this->dropout_of(slot, 0, batch.places.data());
    linear(exec, weights[0], batch.input, hidden_);
    relu(exec, hidden_, drop);
    pool(exec, tree_of(batch), matrix_ref<float>(hidden_), matrix_ref<float>(pooled_));
    linear(exec, weights[1], pooled_, scores_);
    loss_and_gradient(exec, Loss::cross_entropy, scores_,
                      {batch.labels.data(), this->step(slot), this->losses.data()});
    linear_backward(exec, weights[1], pooled_, scores_, grad_pooled_);
    pool_backward(exec, tree_of(batch), matrix_ref<float>(grad_pooled_),
                  matrix_ref<float>(grad_hidden_));
    relu_backward(exec, hidden_, grad_hidden_, drop);
    linear_backward(exec, weights[0], batch.input, grad_hidden_);
  }

  /// Exact: each layer takes the mean of every edge that could be drawn.
  Matrix<Exec> predict(const Exec& exec) override {
    if (!mean_)
      mean_.emplace(exec, graph_over<Exec>(exec, drawable_.csr), PropagationOptions{Norm::mean});
    const Matrix<Exec> hidden = exact_layer(exec, this->parameters[0].value, this->task_.x);
    relu(exec, hidden);
    const auto [first, end] = this->predicted_nodes();
    return rows_of(exact_layer(exec, this->parameters[1].value, hidden), first, end - first);
  }

 private:
  /// Its roots are followed by their picks.
  struct Slot : BatchPart<Exec> {
    Array<Time, Exec> times;
    Array<int, Exec> sizes;
    Matrix<Exec> input;
  };

  Tree tree_of(const Slot& batch) const {
    return {batch.size, fanout_, batch.roots.data(), batch.sizes.data()};
  }

  Matrix<Exec> exact_layer(const Exec& exec, const Matrix<Exec>& weights,
                           const Matrix<Exec>& input) const {
    const auto width = static_cast<std::int64_t>(input.extent(1));
    const Matrix<Exec> output =
        make_features<float>(exec, "a layer", input.extent(0), weights.extent(1));
    const Matrix<Exec> messages =
        make_features<float>(exec, "a layer", input.extent(0), weights.extent(1));
    fill_with_row(exec, matrix_ref<float>(output), matrix_ref<float>(weights).row(2 * width));
    gemm(exec, Transpose::neither, input, rows_of(weights, width, width), output, true);
    gemm(exec, Transpose::neither, input, rows_of(weights, 0, width), messages);
    mean_->apply(exec, messages, output, {false, true});
    exec.fence();
    return output;
  }

  const EdgeOrder drawable_;
  std::optional<Propagation<float, Space>> mean_;
  int fanout_ = 0;
  std::array<Slot, slot_count> slots_;
  Matrix<Exec> hidden_;
  Matrix<Exec> grad_hidden_;
  Matrix<Exec> pooled_;
  Matrix<Exec> grad_pooled_;
  Matrix<Exec> scores_;
};

}  // namespace

template <class Exec>
ModelPointer<Exec> make_sage(const Exec& exec, const NodeTask<Exec>& task, const Recipe& recipe) {
  return std::make_unique<Sage<Exec>>(exec, task, recipe);
}

#define HOPFUSE_INSTANTIATE(Exec) \
  template ModelPointer<Exec> make_sage(const Exec&, const NodeTask<Exec>&, const Recipe&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::nn
