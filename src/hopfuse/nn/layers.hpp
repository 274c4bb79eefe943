#pragma once
// Layers and losses, each with an explicit backward pass. All work is queued on `exec`.

#include <cmath>

#include "hopfuse/nn/parameters.hpp"

namespace hopfuse::nn {

/// A linear layer keeps its bias as one more row of weights, and its input has one more column, of
/// ones. Adding the bias, and finding its gradient, are then part of the products.
inline ParameterShape linear_shape(const std::string& name, std::int64_t inputs,
                                   std::int64_t outputs, std::int64_t fan_in) {
  return {name, inputs + 1, outputs, 1 / std::sqrt(static_cast<double>(fan_in))};
}

/// `columns` of zeros, and the column of ones.
template <class Exec>
Matrix<Exec> make_linear_input(const Exec& exec, std::int64_t rows, std::int64_t columns);

/// Overwrites `output` with input x weights.
template <class Exec>
void linear(const Exec& exec, const Parameter<Exec>& weights, const Matrix<Exec>& input,
            const Matrix<Exec>& output) {
  gemm(exec, Transpose::neither, input, weights.value, output);
}

/// Overwrites the weights' gradient, and that of as many of the input's columns as `grad_input`
/// has.
template <class Exec>
void linear_backward(const Exec& exec, const Parameter<Exec>& weights, const Matrix<Exec>& input,
                     const Matrix<Exec>& grad_output, const Matrix<Exec>& grad_input = {}) {
  gemm(exec, Transpose::first, input, grad_output, weights.gradient);
  if (grad_input.size() == 0) return;
  gemm(exec, Transpose::second, grad_output, rows_of(weights.value, 0, grad_input.extent(1)),
       grad_input);
}

/// Which entries are dropped is a function of the step and the layer. The default drops none.
struct Dropout {
  double rate = 0;
  const Step* step = nullptr;
  int layer = 0;
  /// Null, or the number that each row has in the whole batch, of which this rank has a part.
  const int* rows = nullptr;
};

/// Its own backward pass too. `row_scales`, if given, multiply the rows as well.
template <class Exec>
void dropout(const Exec& exec, const Dropout& drop, const Matrix<Exec>& input,
             const Matrix<Exec>& output, const float* row_scales = nullptr);

/// ReLU and then dropout, in place. A NaN stays.
template <class Exec>
void relu(const Exec& exec, const Matrix<Exec>& values, const Dropout& drop = {});

/// In place, given what relu left.
template <class Exec>
void relu_backward(const Exec& exec, const Matrix<Exec>& values, const Matrix<Exec>& gradient,
                   const Dropout& drop = {});

/// What a loss compares each row of scores with. A row whose label is -1 is left out, and so is a
/// score of minus infinity.
struct Targets {
  const int* labels;
  /// The loss is the rows' sum over `rows_per_example` times the step's examples.
  const Step* step;
  /// Each row's share is added here.
  double* losses;
  int rows_per_example = 1;
};

/// What loss_and_gradient minimises.
enum class Loss {
  /// Of the softmax of each row.
  cross_entropy,
  /// The label's column is a positive, and the others are negatives that weigh 1 together.
  logistic
};

/// Replaces the scores by the loss's gradient.
template <class Exec>
void loss_and_gradient(const Exec& exec, Loss loss, const Matrix<Exec>& scores,
                       const Targets& targets);

}  // namespace hopfuse::nn
