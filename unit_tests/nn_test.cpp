#include <numeric>

#include "hopfuse/nn/model.hpp"
#include "hopfuse/nn/ranking.hpp"
#include "support/backends.hpp"
#include "support/training.hpp"

namespace nn = hopfuse::nn;
using reference::Matrix;
using namespace support;
using Values = std::vector<double>;

BACKEND_TEST("every model's gradients match finite differences", "[nn]") {
  USING_EXEC;
  const Exec exec;
  for (const nn::Settings& settings : every_kind_of_model) {
    const nn::Recipe recipe = small_recipe(settings);
    const auto model =
        recipe.model == nn::ModelKind::kg
            ? nn::make_model(exec, small_facts<Exec>(), recipe)
            : nn::make_model(exec, small_dataset<Exec>(), recipe, nn::Use::training, {});
    model->start_training(exec);
    nn::move_step(exec, model->step(0), 0, model->steps_per_epoch() - 1, false);
    model->prepare(exec, 0);
    const auto loss = [&] {
      Kokkos::deep_copy(model->losses, 0.0);
      model->learn(exec, 0);
      const Values shares = download<Exec>(model->losses);
      return std::accumulate(shares.begin(), shares.end(), 0.0);
    };
    loss();
    std::vector<Matrix> gradients;
    for (const auto& parameter : model->parameters.all())
      gradients.push_back(download_matrix<Exec>(parameter.gradient));
    for (std::size_t p = 0; p < gradients.size(); ++p) {
      const auto& parameter = model->parameters.all()[p];
      INFO(settings.at("model") << " with " << settings.size() << " settings: " << parameter.name);
      const Matrix values = download_matrix<Exec>(parameter.value);
      double largest = 0;
      for (const double entry : gradients[p].values) largest = std::max(largest, std::abs(entry));
      REQUIRE(largest > 1e-5);
      for (std::int64_t entry = 0; entry < values.rows * values.columns; ++entry) {
        float* const address = &hopfuse::detail::matrix_ref<float>(parameter.value)(
            entry / values.columns, entry % values.columns);
        const auto loss_at = [&](double change) {
          upload_to<Exec>(address, std::vector{static_cast<float>(values.values[entry] + change)});
          return loss();
        };
        // A long step may cross a ReLU's corner, and a short one drowns in rounding.
        double error = INFINITY;
        for (double step = 0.03; step > 1e-4 && error > 0.005 * largest; step /= 3) {
          error = std::min(error, std::abs((loss_at(step) - loss_at(-step)) / (2 * step) -
                                           gradients[p].values[entry]));
        }
        loss_at(0);
        REQUIRE(error <= 0.02 * largest);
      }
    }
  }
}

BACKEND_TEST("the losses have their textbook values", "[nn]") {
  USING_EXEC;
  const auto labels = upload<Exec>(std::vector{1, -1});
  const auto step = upload<Exec>(std::vector{nn::Step{0, 0, 0, 1, 1, 2}});
  const auto loss_of = [&](nn::Loss loss, const Values& row) {
    Matrix scores(2, 4, 7);
    std::copy(row.begin(), row.end(), scores.values.begin());
    const auto losses = upload<Exec>(Values{0, 0});
    nn::loss_and_gradient(Exec(), loss, upload_matrix<float, Exec>(scores, Layout::padded),
                          {labels.data(), step.data(), losses.data()});
    const Values shares = download<Exec>(losses);
    return 2 * (shares[0] + shares[1]);
  };
  const auto softplus = [](double x) { return std::log1p(std::exp(x)); };
  CHECK(std::abs(loss_of(nn::Loss::cross_entropy, {1001, 1000, -INFINITY, 0}) - softplus(1)) <
        1e-4);
  CHECK(std::abs(loss_of(nn::Loss::logistic, {200, 2, -INFINITY, -1}) -
                 (softplus(-2) + (200 + softplus(-1)) / 2)) < 1e-4);
  CHECK(std::isnan(loss_of(nn::Loss::cross_entropy, {NAN, 0, 0, 0})));
}

BACKEND_TEST("dropout drops its share, and keeps the mean", "[nn]") {
  USING_EXEC;
  const auto step = upload<Exec>(std::vector{nn::Step{}});
  const auto ones = upload_matrix<float, Exec>(Matrix(1000, 41, 1), Layout::padded);
  nn::dropout(Exec(), {0.25, step.data()}, ones, ones);
  const Values values = download_matrix<Exec>(ones).values;
  CHECK(std::abs(static_cast<double>(std::count(values.begin(), values.end(), 0)) / 41'000 - 0.25) <
        0.01);
  CHECK(std::abs(std::accumulate(values.begin(), values.end(), 0.0) / 41'000 - 1) < 0.015);
}

BACKEND_TEST("Adam and AdamW follow their definitions", "[nn]") {
  USING_EXEC;
  const Exec exec;
  const auto step = upload<Exec>(std::vector{nn::Step{}});
  for (const bool decoupled : {false, true}) {
    const nn::Parameters<Exec> parameters(
        exec, {{"decays", 1, 1, 1}, {"stays", 1, 1, 1, false, false}}, 3);
    Values weights{download_matrix<Exec>(parameters[0].value)(0, 0),
                   download_matrix<Exec>(parameters[1].value)(0, 0)};
    Values mean(2);
    Values square(2);
    for (int t = 1; t <= 5; ++t) {
      for (int p = 0; p < 2; ++p) {
        upload_to<Exec>(parameters[p].gradient.data(), std::vector{static_cast<float>(t - 2.5)});
        const double decay = p == 0 ? 0.5 : 0;
        const double gradient = t - 2.5 + (decoupled ? 0 : decay * weights[p]);
        mean[p] = 0.9 * mean[p] + 0.1 * gradient;
        square[p] = 0.999 * square[p] + 0.001 * gradient * gradient;
        weights[p] -= 0.1 * ((decoupled ? decay * weights[p] : 0) +
                             mean[p] / (1 - std::pow(0.9, t)) /
                                 (std::sqrt(square[p] / (1 - std::pow(0.999, t))) + 1e-8));
      }
      nn::move_step(exec, step.data(), 0, t - 1, false);
      parameters.update(exec, {decoupled ? nn::Optimizer::adamw : nn::Optimizer::adam, 0.1, 0.5},
                        step.data());
    }
    for (int p = 0; p < 2; ++p)
      CHECK(std::abs(download_matrix<Exec>(parameters[p].value)(0, 0) - weights[p]) < 1e-5);
  }
}

TEST_CASE("an epoch has every example once, in a new order", "[nn]") {
  const nn::Batches batches(30, small_recipe({{"model", "sage"}}));
  std::array<std::vector<std::int32_t>, 2> epochs;
  for (nn::Step step{}; step.index != 6; ++step.index) {
    for (int i = 0; i < batches.size; ++i) {
      const auto choice = batches(step, i);
      if (!choice.is_padding) epochs[step.index / 3].push_back(static_cast<int>(choice.example));
    }
    CHECK(step.examples == (step.index % 3 == 2 ? 4 : 13));
  }
  CHECK(epochs[0] != epochs[1]);
  for (auto& epoch : epochs) {
    std::sort(epoch.begin(), epoch.end());
    CHECK(epoch == first_nodes(30));
  }
}

BACKEND_TEST("ranks are filtered, take both ends, and share ties", "[nn]") {
  USING_EXEC;
  Matrix entities(5, 1);
  entities.values = {1, 2, 2, 3, 4};
  // The tail 1 has 4 ahead, 3 filtered and a tie: rank 2.5. The head 0 has all four ahead: rank 5.
  const nn::SplitTriples triples{{{{0, 0, 3}, {0, 0, 3}}, {}, {{0, 0, 1}}}};
  const nn::Scores scores =
      nn::rank_triples(Exec(), upload_matrix<float, Exec>(entities, Layout::padded),
                       upload_matrix<float, Exec>(Matrix(1, 1, 1), Layout::padded), triples[2],
                       nn::KnownAnswers(triples));
  CHECK(scores == nn::Scores{{"mrr", (1 / 2.5 + 1 / 5.0) / 2},
                             {"hits_at_1", 0},
                             {"hits_at_3", 0.5},
                             {"hits_at_10", 1}});
}
