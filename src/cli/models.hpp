#pragma once
// What train and predict have in common: from a recipe and a path to a Trainer.

#include "cli/commands.hpp"
#include "hopfuse/nn/checkpoint.hpp"

namespace cli {

template <class Exec>
struct LoadedModel {
  std::optional<hopfuse::nn::Trainer<Exec>> trainer;
  std::vector<std::string> node_names;
  std::vector<std::string> relation_names;
  bool drew_split = false;

  /// `flags`, if given, may set the recipe's window, which is in the data's units. With a
  /// checkpoint, the model is then loaded from it.
  LoadedModel(const Exec& exec, const Context& context, const Input& input,
              hopfuse::nn::Recipe recipe, const SelectionFlags* flags,
              const std::string& checkpoint);

  void save(hopfuse::dist::SharedOutput output) const;

 private:
  void load_triples(const Exec& exec, const Input& input, const hopfuse::nn::Recipe& recipe,
                    const std::string& checkpoint);
};

}  // namespace cli
