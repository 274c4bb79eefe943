#include "hopfuse/nn/trainer.hpp"

#include <cmath>

#include "hopfuse/core/exchange.hpp"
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

void require_one_recipe(const Ranks& ranks, const Recipe& recipe) {
  std::string text;
  for (const auto& [name, value] : settings_of(recipe)) text += concat(name, '=', value, '\n');
  const auto hashes = ranks.gather(static_cast<std::int64_t>(std::hash<std::string>()(text)));
  for (int r = 0; r < ranks.size(); ++r) {
    require(hashes[r] == hashes[0], "rank ", r, " has another recipe or other data than rank 0");
  }
}

constexpr const char* advice = "; try a smaller learning rate, and look for huge or NaN features";

}  // namespace

template <class Exec>
struct Trainer<Exec>::State {
  Exec exec;
  ModelPointer<Exec> model;
  bool can_train;
  Ranks ranks;
  /// One is set once training has started.
  std::optional<typename RunnerFor<Exec>::Type> runner;
  std::optional<SumOverRanks<Exec>> gradient_sum;
  std::int64_t steps_done = 0;
  std::int64_t steps_in_loss = 0;
  bool next_is_prepared = false;
  /// Empty unless it is of the parameters as they are.
  std::optional<Matrix<Exec>> predicted;

  State(const Exec& instance, ModelPointer<Exec> made, bool trains, Ranks sharing = {})
      : exec(instance), model(std::move(made)), can_train(trains), ranks(std::move(sharing)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { exec.fence(); }

  void prepare_next() {
    if (!runner && !gradient_sum) {
      require(can_train, "the model was made only for prediction");
      model->start_training(exec);
      Kokkos::deep_copy(exec, model->losses, 0.0);
      const auto gradients = model->parameters.dense_gradients();
      if (ranks.size() == 1) {
        runner.emplace();
      } else {
        gradient_sum.emplace(ranks, gradients.data(), gradients.size());
      }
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
    const auto prepare = [&](const Exec& on) {
      move_step(on, model->step(1 - slot), model->recipe.seed, slot_count, true);
      model->prepare(on, 1 - slot);
    };
    const auto learn = [&](const Exec& on) {
      model->learn(on, slot);
      model->update(on, slot);
    };
    if (runner) {
      runner->run(exec, slot, learn, prepare);
    } else {
      model->learn(exec, slot);
      gradient_sum->around(exec, [&] { prepare(exec); });
      model->update(exec, slot);
    }
    ++steps_done;
    ++steps_in_loss;
  }
};

// Going through the settings checks their ranges.
template <class Exec>
Trainer<Exec>::Trainer(const Exec& exec, const Dataset<Space>& data, const Recipe& recipe, Use use,
                       const Parallel<Exec>& parallel)
    : state_(std::make_unique<State>(
          exec, make_model(exec, data, recipe_of(settings_of(recipe)), use, parallel),
          use == Use::training, parallel.ranks)) {
  require_one_recipe(parallel.ranks, state_->model->recipe);
}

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
  state_->predicted.reset();
  state_->ranks.together([&] {
    for (std::int64_t i = 0; i < steps; ++i) state_->step();
  });
}

template <class Exec>
double Trainer<Exec>::take_loss() {
  const std::int64_t steps = std::exchange(state_->steps_in_loss, 0);
  if (steps == 0) return 0;
  const double loss =
      state_->ranks.sum(take_sum(state_->exec, state_->model->losses)) / static_cast<double>(steps);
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
  state_->predicted.reset();
  const Matrix<Exec> scores =
      state_->ranks.together([&] { return state_->model->predict(state_->exec); });
  state_->exec.fence();
  state_->predicted = scores;
  return scores;
}

template <class Exec>
Scores Trainer<Exec>::evaluate(Split split) {
  // One rank alone may have looked at the parameters.
  if (state_->ranks.any(!state_->predicted)) predict();
  return state_->model->evaluate(state_->exec, state_->predicted.value_or(Matrix<Exec>()), split);
}

template <class Exec>
const std::vector<Parameter<Exec>>& Trainer<Exec>::parameters() const {
  state_->predicted.reset();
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
