#pragma once
// Small data sets to train on, and their models' parameters on the host.

#include "hopfuse/nn.hpp"
#include "support/matrices.hpp"

namespace support {

/// 60 nodes of 3 classes, with weights and times, of which every seventh has no label.
template <class Exec>
hopfuse::Dataset<typename Exec::memory_space> small_dataset(int width = 5) {
  Random random(1);
  reference::Graph graph = random_graph(random, 60, 4, 0.1);
  add_edge_data(random, graph);
  std::vector<std::int64_t> labels(60);
  for (int v = 0; v < 60; ++v) labels[v] = v % 7 == 0 ? -1 : v % 3;
  hopfuse::Dataset<typename Exec::memory_space> data;
  data.graph = upload<Exec>(graph);
  data.weights = upload<Exec>(graph.weights);
  data.times = upload<Exec>(graph.times);
  data.labels = upload<Exec>(labels);
  data.x = upload_matrix<float, Exec>(random_matrix(random, 60, width), Layout::padded);
  return data;
}

template <class Exec>
hopfuse::nn::Facts<typename Exec::memory_space> small_facts(int entities = 12) {
  Random random(2);
  hopfuse::KnowledgeGraph knowledge{
      std::vector<std::string>(entities), {"a", "b", "c"}, {}, {}, {}};
  for (auto* split : {&knowledge.train, &knowledge.train, &knowledge.valid, &knowledge.test}) {
    for (int i = 0; i < 11; ++i)
      split->push_back({below(random, 12), below(random, 3), below(random, 12)});
  }
  return hopfuse::nn::facts_of(Exec(), knowledge);
}

/// Small enough for finite differences, with a last batch that is short.
inline hopfuse::nn::Recipe small_recipe(hopfuse::nn::Settings settings) {
  settings.emplace("hidden", "6");
  settings.emplace("dropout", "0.25");
  if (settings["model"] != "gcn") settings.insert({{"batch-size", "13"}, {"fanout", "3,2"}});
  return hopfuse::nn::recipe_of(settings);
}

inline const std::vector<hopfuse::nn::Settings> every_kind_of_model{
    {{"model", "nested-mean"}},
    {{"model", "nested-mean"}, {"weighted", "yes"}, {"window", "-10,15"}},
    {{"model", "sage"}},
    {{"model", "sage"}, {"time-order", "before"}, {"latest", "yes"}},
    {{"model", "gcn"}},
    {{"model", "gcn"}, {"hidden", "2"}, {"order", "community"}, {"algorithm", "strassen"}},
    {{"model", "kg"}},
    {{"model", "kg"}, {"loss", "logistic"}, {"negatives", "4"}}};

template <class Exec>
hopfuse::nn::Trainer<Exec> small_trainer(const hopfuse::nn::Recipe& recipe) {
  if (recipe.model == hopfuse::nn::ModelKind::kg) return {Exec(), small_facts<Exec>(), recipe};
  return {Exec(), small_dataset<Exec>(), recipe};
}

/// All of them, end to end in one column.
template <class Exec>
reference::Matrix parameters_of(const hopfuse::nn::Trainer<Exec>& trainer) {
  Exec().fence();
  reference::Matrix all(0, 1);
  for (const auto& parameter : trainer.parameters()) {
    const std::vector<double> values = download_matrix<Exec>(parameter.value).values;
    all.values.insert(all.values.end(), values.begin(), values.end());
  }
  all.rows = static_cast<std::int64_t>(all.values.size());
  return all;
}

}  // namespace support
