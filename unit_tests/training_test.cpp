#include "support/training.hpp"
#include "support/backends.hpp"
#include "support/events.hpp"

namespace nn = hopfuse::nn;
using reference::Matrix;
using namespace support;

BACKEND_TEST("every model learns, alike on every backend and however its steps are grouped",
             "[training]") {
  USING_EXEC;
  for (const nn::Settings& settings : every_kind_of_model) {
    INFO(settings.at("model") << " with " << settings.size() << " settings");
    nn::Recipe recipe = small_recipe(settings);
    recipe.adam.learning_rate = 0.01;
    auto trainer = small_trainer<Exec>(recipe);
    auto on_host = small_trainer<Kokkos::DefaultHostExecutionSpace>(recipe);
    for (const int steps : {1, 4, 2}) {
      trainer.run(steps);
      trainer.evaluate(nn::Split::validation);
    }
    on_host.run(7);
    CHECK(std::abs(trainer.take_loss() - on_host.take_loss()) < 1e-4);
    CHECK(distance(download_matrix<Exec>(trainer.predict()),
                   download_matrix<Kokkos::DefaultHostExecutionSpace>(on_host.predict())) < 1e-3);
    trainer.run(24);
    const double early = trainer.take_loss();
    trainer.run(120);
    trainer.take_loss();
    Events::watch([&] { trainer.run(24); });
    CHECK(Events::allocations == 0);
    CHECK(trainer.take_loss() < early);
  }
}

BACKEND_TEST("no edge from outside the window reaches training or prediction", "[training]") {
  USING_EXEC;
  const auto data = small_dataset<Exec>();
  reference::Graph graph = download<Exec>(data.graph);
  const auto times = download<Exec>(data.times);
  for (std::size_t e = 0; e < times.size(); ++e) {
    if (times[e] < -5 || times[e] >= 12) graph.neighbors[e] = 0;
  }
  auto changed = data;
  changed.graph = upload<Exec>(graph);
  for (const char* model : {"nested-mean", "sage", "gcn"}) {
    const auto predicted = [&](const auto& from, const char* window) {
      nn::Trainer<Exec> trainer(Exec(), from, small_recipe({{"model", model}, {"window", window}}));
      trainer.run(6);
      return download_matrix<Exec>(trainer.predict()).values;
    };
    CHECK(predicted(data, "-5,12") == predicted(changed, "-5,12"));
    CHECK(predicted(data, "-5,13") != predicted(changed, "-5,13"));
  }
}

BACKEND_TEST("sage predicts exactly, from every neighbour", "[training]") {
  USING_EXEC;
  const auto data = small_dataset<Exec>();
  nn::Trainer<Exec> trainer(Exec(), data, small_recipe({{"model", "sage"}}));
  const reference::Graph mean = normalize(download<Exec>(data.graph), reference::Norm::mean);
  Matrix rows = download_matrix<Exec>(std::get<1>(data.x));
  for (int layer = 0; layer < 2; ++layer) {
    const Matrix weights = download_matrix<Exec>(trainer.parameters()[layer].value);
    const Matrix pooled = multiply(mean, rows, false);
    Matrix next(rows.rows, weights.columns);
    for (std::int64_t entry = 0; entry < next.rows * next.columns; ++entry) {
      const std::int64_t v = entry / next.columns;
      const std::int64_t c = entry % next.columns;
      double sum = weights(2 * rows.columns, c);
      for (int i = 0; i < rows.columns; ++i)
        sum += pooled(v, i) * weights(i, c) + rows(v, i) * weights(rows.columns + i, c);
      next(v, c) = layer == 0 ? std::max(sum, 0.0) : sum;
    }
    rows = next;
  }
  CHECK(distance(download_matrix<Exec>(trainer.predict()), rows) < 1e-5);
}

BACKEND_TEST("a step of kg changes only the rows that it used, and leaves no gradient",
             "[training]") {
  USING_EXEC;
  // Only 12 of the entities are in triples, and 1,024 are negatives.
  nn::Trainer<Exec> trainer(Exec(), small_facts<Exec>(5000),
                            small_recipe({{"model", "kg"}, {"weight-decay", "1"}}));
  const auto entities = trainer.parameters()[2];
  const Matrix before = download_matrix<Exec>(entities.value);
  trainer.run(1);
  const Matrix after = download_matrix<Exec>(entities.value);
  int changed = 0;
  for (int v = 0; v < 5000; ++v) changed += static_cast<int>(before(v, 0) != after(v, 0));
  CHECK(changed >= 1024);
  CHECK(changed <= 1024 + 12);
  trainer.run(5);
  CHECK(download_matrix<Exec>(entities.gradient).values == Matrix(5000, 6).values);
}

namespace {

template <class Exec, class Change>
std::string refused(const Change& change, const nn::Settings& settings = {{"model", "sage"}}) {
  auto data = small_dataset<Exec>();
  change(data);
  return message_of<hopfuse::Error>([&] {
    nn::Trainer<Exec> trainer(Exec(), data, small_recipe(settings));
    trainer.run(30);
    trainer.take_loss();
  });
}

}  // namespace

BACKEND_TEST("bad data for a model is refused by name", "[training]") {
  USING_EXEC;
  const auto label = [](std::int64_t value) {
    return [value](auto& data) { upload_to<Exec>(data.labels.data() + 4, std::vector{value}); };
  };
  CHECK_CONTAINS(refused<Exec>(label(-2)), "the label of node 4 is -2");
  CHECK_CONTAINS(refused<Exec>(label(1'000'000)), "the label of node 4 is 1000000");
  CHECK_CONTAINS(refused<Exec>([](auto& data) {
                   data.train_mask = data.test_mask =
                       upload<Exec>(std::vector<std::uint8_t>(60, 1));
                 }),
                 "node 0 is in both train_mask and test_mask");
  CHECK_CONTAINS(refused<Exec>([](auto& data) {
                   data.train_mask = upload<Exec>(std::vector<std::uint8_t>(60));
                 }),
                 "no node to train on has a label");
  CHECK_CONTAINS(refused<Exec>(label(0), {{"model", "gcn"}, {"inputs", "9"}}),
                 "the model takes 9 features for each node, but the data has 5");
  CHECK_CONTAINS(
      refused<Exec>([](auto& data) { data.times = {}; }, {{"model", "gcn"}, {"window", "1,2"}}),
      "the graph has no times");
  for (const char* model : {"nested-mean", "sage", "gcn"}) {
    CHECK_CONTAINS(refused<Exec>(
                       [](auto& data) {
                         data.x = upload_matrix<float, Exec>(Matrix(60, 5, NAN), Layout::padded);
                       },
                       {{"model", model}}),
                   "the loss turned NaN");
  }
}

TEST_CASE("a recipe survives its settings, and refuses those of other models", "[training]") {
  for (const nn::Settings& given : every_kind_of_model) {
    const nn::Settings all = nn::settings_of(small_recipe(given));
    CHECK(nn::settings_of(nn::recipe_of(all)) == all);
    CHECK(std::includes(all.begin(), all.end(), given.begin(), given.end()));
  }
  CHECK_ERROR(nn::recipe_of({{"model", "gcn"}, {"fanout", "3"}}), "--fanout does not apply to gcn");
  CHECK_ERROR(nn::recipe_of({{"model", "kg"}, {"dropout", "1"}}),
              "--dropout: '1' is not a number from 0");
  CHECK_ERROR(nn::recipe_of({{"model", "sage"}, {"fanout", "3"}}), "needs two fanouts");
}
