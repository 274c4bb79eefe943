#pragma once
// Checkpoints, which are part of hopfuse::io. Each call throws Error with the file and the cause.

#include "hopfuse/io/output_file.hpp"
#include "hopfuse/nn/trainer.hpp"

namespace hopfuse::nn {

/// Writes the recipe, the step, the parameters and the optimiser's state. The file is not yet
/// committed. Refuses parameters that are not finite.
template <class Exec>
void write_checkpoint(OutputFile& file, const Trainer<Exec>& trainer);

/// The same, replacing an older file only once the new one is whole.
template <class Exec>
void save_checkpoint(const std::string& path, const Trainer<Exec>& trainer) {
  OutputFile file(path);
  write_checkpoint(file, trainer);
  file.commit();
}

/// What the checkpoint was trained with, from which to make its Trainer.
Recipe read_recipe(const std::string& path);

/// A list of names that was written beside the checkpoint, or an empty one.
std::vector<std::string> read_names(const std::string& path, const std::string& dataset);

/// Into a trainer that was made with the checkpoint's recipe. It then goes on as if never stopped.
template <class Exec>
void load_checkpoint(const std::string& path, Trainer<Exec>& trainer);

}  // namespace hopfuse::nn
