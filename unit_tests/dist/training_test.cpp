#include "support/training.hpp"

#include "dist/parts.hpp"

using namespace support;
namespace nn = hopfuse::nn;
using hopfuse::dist::Holding;

namespace {

template <class Exec>
hopfuse::Dataset<typename Exec::memory_space> own_rows_of(
    const hopfuse::Dataset<typename Exec::memory_space>& all, Part rows) {
  reference::Graph graph = download<Exec>(all.graph);
  graph.weights = download<Exec>(all.weights);
  graph.times = download<Exec>(all.times);
  graph = rows.of(graph);
  hopfuse::Dataset<typename Exec::memory_space> own;
  own.graph = upload_rows<Exec>(graph, all.graph.num_nodes());
  own.weights = upload<Exec>(graph.weights);
  own.times = upload<Exec>(graph.times);
  own.labels = upload<Exec>(rows.of(download<Exec>(all.labels)));
  own.x = upload_matrix<float, Exec>(rows.of(download_matrix<Exec>(std::get<1>(all.x))),
                                     Layout::padded);
  return own;
}

template <class Exec>
void check_same_training(nn::Trainer<Exec> shared, Part predicted) {
  auto alone = small_trainer<Exec>(shared.recipe());
  for (int report = 0; report < 4; ++report) {
    alone.run(2);
    shared.run(2);
    CHECK(std::abs(shared.take_loss() - alone.take_loss()) < 1e-5);
  }
  CHECK(distance(parameters_of(shared), parameters_of(alone)) < 1e-4);
  CHECK(distance(download_matrix<Exec>(shared.predict()),
                 predicted.of(download_matrix<Exec>(alone.predict()))) < 1e-4);
  CHECK(shared.evaluate(nn::Split::validation) == alone.evaluate(nn::Split::validation));
}

}  // namespace

BACKEND_TEST("ranks that split each batch learn what one does", "[dist]") {
  USING_EXEC;
  const auto ranks = world();
  for (nn::Settings settings : every_kind_of_model) {
    if (settings["model"] == "gcn" || settings["model"] == "kg") continue;
    for (const char* batch : {"13", "2"}) {
      settings["batch-size"] = batch;
      INFO(settings["model"] << " in batches of " << batch);
      check_same_training(hopfuse::dist::make_trainer(Exec(), ranks, small_dataset<Exec>(),
                                                      Holding::everything, small_recipe(settings)),
                          even_part(ranks, 60));
    }
  }
}

BACKEND_TEST("ranks that each have some rows learn what one does", "[dist]") {
  USING_EXEC;
  const auto ranks = world();
  Random random(5);
  for (int trial = 0; trial < 9; ++trial) {
    const nn::Settings timed{{"model", "nested-mean"}, {"time-order", "before"}, {"latest", "yes"}};
    const Part rows = random_part(random, ranks, 60);
    INFO("trial " << trial);
    check_same_training(
        hopfuse::dist::make_trainer(
            Exec(), ranks, own_rows_of<Exec>(small_dataset<Exec>(), rows), Holding::own_rows,
            small_recipe(trial % 3 == 2 ? timed : every_kind_of_model[trial % 3])),
        rows);
  }
}

BACKEND_TEST("what ranks cannot train together is refused on all", "[dist]") {
  USING_EXEC;
  const auto ranks = world();
  const auto make = [&](const auto& data, Holding holding, const nn::Settings& settings) {
    hopfuse::dist::make_trainer(Exec(), ranks, data, holding, small_recipe(settings));
  };
  auto data = small_dataset<Exec>();
  CHECK_ERROR(make(data, Holding::own_rows, {{"model", "sage"}}), "only nested-mean");
  if (ranks.size() > 1) {
    CHECK_ERROR(make(data, Holding::everything, {{"model", "gcn"}}), "gcn trains on one rank");
    CHECK_ERROR(make(data, Holding::everything,
                     {{"model", "sage"}, {"seed", std::to_string(ranks.rank())}}),
                "rank 1 has another recipe");
  }
  std::vector<std::int64_t> labels(60);
  labels[59] = -7;
  data.labels = upload<Exec>(labels);
  CHECK_ERROR(make(own_rows_of<Exec>(data, even_part(ranks, 60)), Holding::own_rows,
                   {{"model", "nested-mean"}}),
              "the label of node 59 is -7");
}
