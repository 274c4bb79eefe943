#pragma once
// What a model learns, and the optimiser that changes it.

#include <string>
#include <vector>

#include "hopfuse/nn/matrix.hpp"

namespace hopfuse::nn {

/// All that changes from step to step lies on the device, so that a captured step can be replayed.
struct Step {
  /// From 0.
  std::int64_t index;
  /// Two independent ones, for sampling and for dropout.
  std::uint64_t seed;
  std::uint64_t second_seed;
  /// What Adam multiplies its two moments by.
  float mean_correction;
  float square_correction;
  /// The examples in the batch, over which the loss is a mean.
  int examples;
};

/// Sets the step's index, or adds to it, and derives its seeds and corrections.
template <class Exec>
void move_step(const Exec& exec, Step* step, std::uint64_t seed, std::int64_t index, bool relative);

/// Adam's two ways to decay weights.
enum class Optimizer { adam, adamw };

/// The moments decay by 0.9 and 0.999.
struct AdamOptions {
  /// `adam` adds the decay to the gradient, as an L2 penalty; `adamw` shrinks the weights directly.
  Optimizer optimizer = Optimizer::adam;
  double learning_rate = 1e-3;
  double weight_decay = 0;
};

/// A matrix to learn, and how it starts.
struct ParameterShape {
  std::string name;
  std::int64_t rows;
  std::int64_t columns;
  /// Starts uniform in (-scale, scale), or if `normal` with that standard deviation.
  double scale;
  bool normal = false;
  bool decays = true;
  /// A table of which each step updates some rows.
  bool sparse = false;
};

/// Four matrices of one shape.
template <class Exec>
struct Parameter {
  std::string name;
  Matrix<Exec> value;
  Matrix<Exec> gradient;
  /// Adam's moments.
  Matrix<Exec> mean;
  Matrix<Exec> square;
};

/// Rows of a table, each listed once, with their count on the device.
struct RowList {
  NodeId* rows;
  int* count;
  std::int64_t capacity;
};

/// A model's parameters, with their gradients and moments. Copies are shallow.
template <class Exec>
class Parameters {
 public:
  /// Draws the values from the seed, and sets the rest to 0. Those that decay must come first, and
  /// the sparse ones last.
  Parameters(const Exec& exec, const std::vector<ParameterShape>& shapes, std::uint64_t seed);

  /// In the order of their shapes.
  const Parameter<Exec>& operator[](int i) const { return parameters_[i]; }
  const std::vector<Parameter<Exec>>& all() const { return parameters_; }

  /// One step of Adam for all but the sparse ones, in one kernel.
  void update(const Exec& exec, const AdamOptions& options, const Step* step) const;
  /// One step for some rows of a sparse one, whose gradients it sets to 0 again.
  void update_rows(const Exec& exec, int i, const RowList& rows, const AdamOptions& options,
                   const Step* step) const;

  /// Those of all but the sparse ones, end to end.
  detail::Array<float, Exec> dense_gradients() const {
    return detail::Array<float, Exec>(arrays_[1].data(), dense_size_);
  }

  /// Waits for the instance.
  bool are_finite(const Exec& exec) const;

 private:
  /// Value, gradient, mean and square, each with all the parameters end to end.
  std::array<detail::Array<float, Exec>, 4> arrays_;
  std::vector<Parameter<Exec>> parameters_;
  std::int64_t decayed_size_ = 0;
  std::int64_t dense_size_ = 0;
};

}  // namespace hopfuse::nn
