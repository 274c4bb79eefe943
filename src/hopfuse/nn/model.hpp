#pragma once
// What the trainer asks of a model.

#include <memory>

#include "hopfuse/nn/streams.hpp"
#include "hopfuse/nn/trainer.hpp"

namespace hopfuse::nn {

/// Consecutive steps use two slots in turn, so that one's batch is prepared while the other learns.
inline constexpr int slot_count = 2;

/// Each epoch goes through the examples in a new order. Its last batch may be short.
struct Batches {
  std::int64_t examples;
  int size;
  std::uint64_t seed;

  Batches(std::int64_t example_count, const Recipe& recipe)
      : examples(example_count),
        size(static_cast<int>(std::clamp<std::int64_t>(example_count, 1, recipe.batch_size))),
        seed(recipe.seed) {}

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t per_epoch() const {
    return detail::ceil_div<std::int64_t>(examples, size);
  }

  struct Choice {
    std::int64_t example;
    bool is_padding;
  };

  /// Example i of the step's batch. The call for 0 also sets the step's `examples`.
  KOKKOS_INLINE_FUNCTION Choice operator()(Step& step, std::int64_t i) const {
    const std::int64_t first = step.index % per_epoch() * size;
    if (i == 0) step.examples = static_cast<int>(detail::min<std::int64_t>(size, examples - first));
    const detail::RandomPermutation order{
        stream_for(seed, Purpose::epochs).fork(step.index / per_epoch()), examples};
    return {order((first + i) % examples), first + i >= examples};
  }
};

template <class Exec>
class Model {
 public:
  using Space = typename Exec::memory_space;

  const Recipe recipe;
  const Parameters<Exec> parameters;
  /// What each row of a batch has added to the loss.
  detail::Array<double, Exec> losses;

  Model(const Exec& exec, const Recipe& fitted, const std::vector<ParameterShape>& shapes)
      : recipe(fitted),
        parameters(exec, shapes, fitted.seed),
        steps_(detail::allocate<Step*>(exec, "steps", slot_count)) {}
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  Step* step(int slot) const { return steps_.data() + slot; }

  virtual std::int64_t steps_per_epoch() const = 0;
  /// Allocates what training needs, `losses` included.
  virtual void start_training(const Exec& exec) = 0;
  /// The part of a step that does not depend on the parameters.
  virtual void prepare(const Exec& exec, int slot) = 0;
  /// Adds to the losses, and leaves the gradients in the parameters.
  virtual void learn(const Exec& exec, int slot) = 0;
  virtual void update(const Exec& exec, int slot) {
    parameters.update(exec, recipe.adam, step(slot));
  }
  /// A row for each node, or for this rank's run of them. It may be overwritten by the next call of
  /// any member.
  virtual Matrix<Exec> predict(const Exec& exec) = 0;
  virtual Scores evaluate(const Exec& exec, const Matrix<Exec>& predicted, Split split) = 0;

 protected:
  static Seed seed_at(const std::uint64_t* address) {
    return Kokkos::View<const std::uint64_t, Space>(address);
  }
  Seed evaluation_seed() const { return stream_for(recipe.seed, Purpose::evaluation).bits(0); }
  Dropout dropout_of(int slot, int layer, const int* rows = nullptr) const {
    return {recipe.dropout, step(slot), layer, rows};
  }

  /// Calls use(nodes before, the nodes) for that many equal runs of the nodes from `first` to
  /// `end`.
  template <class Visit>
  static void for_runs_of_nodes(const Exec& exec, NodeId first, NodeId end, std::int64_t runs,
                                const Visit& use) {
    const auto all =
        detail::ordered_nodes(exec, {nullptr, nullptr, true, end, end}, NodeOrder::none);
    for (std::int64_t run = 0; run < runs; ++run) {
      const std::int64_t before = detail::even_start(end - first, run, runs);
      use(before,
          detail::Array<NodeId, Exec>(all.data() + first + before,
                                      detail::even_start(end - first, run + 1, runs) - before));
    }
    exec.fence();
  }

  static AggregateOptions mean_over(const Selection& selection) {
    return {selection.fanouts, selection.seed,     Reduce::mean,
            selection.replace, selection.weighted, selection.time};
  }

 private:
  detail::Array<Step, Exec> steps_;
};

template <class Exec>
using ModelPointer = std::unique_ptr<Model<Exec>>;

template <class Exec>
ModelPointer<Exec> make_model(const Exec& exec, const Dataset<typename Exec::memory_space>& data,
                              Recipe recipe, Use use, const Parallel<Exec>& parallel);

template <class Exec>
ModelPointer<Exec> make_model(const Exec& exec, const Facts<typename Exec::memory_space>& facts,
                              Recipe recipe);

}  // namespace hopfuse::nn
