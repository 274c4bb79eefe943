#pragma once

#include "hopfuse/nn/trainer.hpp"

namespace hopfuse::dist {

/// What each rank has of the data.
enum class Holding {
  /// For nested_mean and sage.
  everything,
  /// A run of rows, as a PartitionedGraph takes them, with their features, labels and masks. For
  /// nested_mean.
  own_rows
};

/// Collective, as are the trainer's run, take_loss, predict and evaluate. The ranks split each
/// batch and sum their gradients, so each has the parameters that one would, to rounding. predict
/// gives each rank a run of the nodes, in the order of the ranks.
template <class Exec>
nn::Trainer<Exec> make_trainer(const Exec& exec, const Ranks& ranks,
                               const Dataset<typename Exec::memory_space>& data, Holding holding,
                               const nn::Recipe& recipe, nn::Use use = nn::Use::training);

}  // namespace hopfuse::dist
