#include "hopfuse/nn/trainer.hpp"

#include <cmath>

#include "hopfuse/nn/model.hpp"
#ifdef KOKKOS_ENABLE_CUDA
#include "hopfuse/nn/cuda/captured_steps.hpp"
#endif

namespace hopfuse::nn {
namespace {

using namespace detail;

/// A CPU has no idle processors to prepare a batch on.
struct StepsInTurn {
  template <class Exec, class Learn, class Prepare>
  void run(const Exec& exec, int /*slot*/, const Learn& learn, const Prepare& prepare) const {
    learn(exec);
    prepare(exec);
  }
};

template <class Exec>
struct RunnerFor {
  using Type = StepsInTurn;
};
#ifdef KOKKOS_ENABLE_CUDA
template <>
struct RunnerFor<Kokkos::Cuda> {
  using Type = CapturedSteps;
};
#endif

template <class Exec>
double take_sum(const Exec& exec, const Array<double, Exec>& losses) {
  double total = 0;
  Kokkos::parallel_reduce(
      "hopfuse::sum_losses", Range<Exec>(exec, 0, losses.size()),
      KOKKOS_LAMBDA(std::int64_t i, double& sum) {
        sum += losses(i);
        losses(i) = 0;
      },
      total);
  return total;
}

constexpr const char* advice = "; try a smaller learning rate, and look for huge or NaN features";

}  // namespace

template <class Exec>
struct Trainer<Exec>::State {
  Exec exec;
  ModelPointer<Exec> model;
  bool can_train;
  std::optional<typename RunnerFor<Exec>::Type> runner;
  std::int64_t steps_done = 0;
  std::int64_t steps_in_loss = 0;
  bool next_is_prepared = false;
  /// Empty unless it is of the parameters as they are.
  Matrix<Exec> predicted;

  State(const Exec& instance, ModelPointer<Exec> made, bool trains)
      : exec(instance), model(std::move(made)), can_train(trains) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { exec.fence(); }

  void prepare_next() {
    if (!runner) {
      require(can_train, "the model was made only for prediction");
      model->start_training(exec);
      Kokkos::deep_copy(exec, model->losses, 0.0);
      runner.emplace();
    }
    const auto slot = static_cast<int>(steps_done % slot_count);
    move_step(exec, model->step(slot), model->recipe.seed, steps_done, false);
    move_step(exec, model->step(1 - slot), model->recipe.seed, steps_done - 1, false);
    model->prepare(exec, slot);
    next_is_prepared = true;
  }

  void step() {
    if (!next_is_prepared) prepare_next();
    const auto slot = static_cast<int>(steps_done % slot_count);
    runner->run(
        exec, slot,
        [&](const Exec& on) {
          model->learn(on, slot);
          model->update(on, slot);
        },
        [&](const Exec& on) {
          move_step(on, model->step(1 - slot), model->recipe.seed, slot_count, true);
          model->prepare(on, 1 - slot);
        });
    ++steps_done;
    ++steps_in_loss;
  }
};

// Going through the settings checks their ranges.
template <class Exec>
Trainer<Exec>::Trainer(const Exec& exec, const Dataset<Space>& data, const Recipe& recipe, Use use)
    : state_(std::make_unique<State>(exec,
                                     make_model(exec, data, recipe_of(settings_of(recipe)), use),
                                     use == Use::training)) {}

template <class Exec>
Trainer<Exec>::Trainer(const Exec& exec, const Facts<Space>& facts, const Recipe& recipe)
    : state_(std::make_unique<State>(exec, make_model(exec, facts, recipe_of(settings_of(recipe))),
                                     true)) {}

template <class Exec>
Trainer<Exec>::Trainer(Trainer&&) noexcept = default;
template <class Exec>
Trainer<Exec>& Trainer<Exec>::operator=(Trainer&&) noexcept = default;
template <class Exec>
Trainer<Exec>::~Trainer() = default;

template <class Exec>
const Recipe& Trainer<Exec>::recipe() const {
  return state_->model->recipe;
}

template <class Exec>
const Exec& Trainer<Exec>::instance() const {
  return state_->exec;
}

template <class Exec>
std::int64_t Trainer<Exec>::steps_per_epoch() const {
  return state_->model->steps_per_epoch();
}

template <class Exec>
std::int64_t Trainer<Exec>::total_steps() const {
  return recipe().model == ModelKind::kg ? recipe().steps : recipe().epochs * steps_per_epoch();
}

template <class Exec>
std::int64_t Trainer<Exec>::steps_done() const {
  return state_->steps_done;
}

template <class Exec>
void Trainer<Exec>::run(std::int64_t steps) {
  state_->predicted = {};
  for (std::int64_t i = 0; i < steps; ++i) state_->step();
}

template <class Exec>
double Trainer<Exec>::take_loss() {
  const std::int64_t steps = std::exchange(state_->steps_in_loss, 0);
  if (steps == 0) return 0;
  const double loss = take_sum(state_->exec, state_->model->losses) / static_cast<double>(steps);
  require(std::isfinite(loss), "the loss turned ", std::isnan(loss) ? "NaN" : "infinite",
          " by step ", steps_done(), advice);
  return loss;
}

template <class Exec>
void Trainer<Exec>::require_finite() const {
  require(state_->model->parameters.are_finite(state_->exec),
          "the parameters turned NaN or infinite by step ", steps_done(), advice);
}

template <class Exec>
Matrix<Exec> Trainer<Exec>::predict() {
  state_->predicted = {};
  state_->predicted = state_->model->predict(state_->exec);
  state_->exec.fence();
  return state_->predicted;
}

template <class Exec>
Scores Trainer<Exec>::evaluate(Split split) {
  if (state_->predicted.size() == 0) predict();
  return state_->model->evaluate(state_->exec, state_->predicted, split);
}

template <class Exec>
const std::vector<Parameter<Exec>>& Trainer<Exec>::parameters() const {
  state_->predicted = {};
  return state_->model->parameters.all();
}

template <class Exec>
void Trainer<Exec>::set_steps_done(std::int64_t steps) {
  require(steps >= 0, "steps is ", steps);
  state_->steps_done = steps;
  state_->next_is_prepared = false;
}

#define HOPFUSE_INSTANTIATE(Exec) template class Trainer<Exec>;
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::nn
