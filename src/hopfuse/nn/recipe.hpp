#pragma once

#include <map>

#include "hopfuse/nn/layers.hpp"
#include "hopfuse/propagate/options.hpp"

namespace hopfuse::nn {

/// docs/training.md defines them.
enum class ModelKind { nested_mean, sage, gcn, kg };

/// Whether gcn scales each row of features that is not 0 to sum 1.
enum class Scaling { if_not_negative, always, never };

/// Every setting of a model and its training. A model ignores those of the others.
struct Recipe {
  /// That model's defaults. For kg they depend on the loss.
  explicit Recipe(ModelKind kind, Loss kg_loss = Loss::cross_entropy);

  ModelKind model;
  int hidden = 256;
  double dropout = 0;
  AdamOptions adam = {Optimizer::adamw, 3e-3, 5e-4};
  std::uint64_t seed = 0;
  /// The length of training: `steps` for kg, and `epochs` for the others.
  std::int64_t epochs = 100;
  std::int64_t steps = 1000;

  // For the sampled models.
  int batch_size = 1024;
  std::vector<int> fanouts{15, 10};
  bool replace = false;
  bool weighted = false;
  bool latest = false;
  std::optional<TimeOrder> time_order;

  /// Edges outside [first, second) are dropped before anything else sees them. It counts ticks of
  /// `time_scale`, or if that is 0 of the data's own.
  std::optional<std::pair<Time, Time>> window;
  std::int64_t time_scale = 0;

  // For gcn.
  Scaling scaling = Scaling::if_not_negative;
  Algorithm algorithm = Algorithm::automatic;
  NodeOrder order = NodeOrder::none;

  // For kg.
  Loss loss;
  int negatives = 1024;

  /// What the model was made for: its features and classes, or its entities and relations. 0 until
  /// a Trainer has taken them from the data; other data must then match.
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;

  /// The rule of its draws, on a graph that has only the window's edges.
  Selection selection(const Fanouts& hops, const Seed& step_seed) const;
};

/// Settings as text, by the names of the program's flags.
using Settings = std::map<std::string, std::string>;

/// All that apply to the recipe's model, and "model".
Settings settings_of(const Recipe& recipe);

/// The defaults of settings["model"], with the rest applied. Throws Error for a setting that is
/// unknown, does not apply to that model, or is out of range.
Recipe recipe_of(const Settings& settings);

}  // namespace hopfuse::nn
