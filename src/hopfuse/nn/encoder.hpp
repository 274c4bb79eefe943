#pragma once
// The parts that the sampled models share: a node's input, and a perceptron over it.

#include "hopfuse/aggregate/sample_aggregate.hpp"
#include "hopfuse/core/entries.hpp"
#include "hopfuse/nn/layers.hpp"

namespace hopfuse::nn {

/// Writes each root's own row into a linear layer's input. Returns the place for its nested mean.
template <class Exec>
Matrix<Exec> copy_own_rows(const Exec& exec, const Matrix<Exec>& x, const NodeId* roots,
                           const Matrix<Exec>& input) {
  const auto width = static_cast<std::int64_t>(x.extent(1));
  detail::CopyRows<float>{detail::matrix_ref<float>(columns_of(input, width, width)),
                          detail::matrix_ref<const float>(x), roots}
      .run(exec);
  return columns_of(input, 0, width);
}

/// Linear, ReLU and linear, for up to so many rows.
template <class Exec>
class Perceptron {
 public:
  Perceptron() = default;
  Perceptron(const Exec& exec, const Parameter<Exec>& first, const Parameter<Exec>& second,
             std::int64_t rows, bool learns)
      : first_(first),
        second_(second),
        width_(static_cast<std::int64_t>(first.value.extent(1))),
        hidden_(make_linear_input(exec, rows, width_)),
        grad_hidden_(make_features<float>(exec, "a gradient", learns ? rows : 0, width_)) {}

  void forward(const Exec& exec, const Matrix<Exec>& input, const Matrix<Exec>& output,
               const Dropout& drop = {}) const {
    const Matrix<Exec> hidden = rows_of(hidden_, 0, input.extent(0));
    linear(exec, first_, input, columns_of(hidden, 0, width_));
    relu(exec, columns_of(hidden, 0, width_), drop);
    linear(exec, second_, hidden, output);
  }

  void backward(const Exec& exec, const Matrix<Exec>& input, const Matrix<Exec>& grad_output,
                const Dropout& drop, const Matrix<Exec>& grad_input = {}) const {
    const Matrix<Exec> hidden = rows_of(hidden_, 0, input.extent(0));
    const Matrix<Exec> grad_hidden = rows_of(grad_hidden_, 0, input.extent(0));
    linear_backward(exec, second_, hidden, grad_output, grad_hidden);
    relu_backward(exec, columns_of(hidden, 0, width_), grad_hidden, drop);
    linear_backward(exec, first_, input, grad_hidden, grad_input);
  }

 private:
  Parameter<Exec> first_;
  Parameter<Exec> second_;
  std::int64_t width_ = 0;
  Matrix<Exec> hidden_;
  Matrix<Exec> grad_hidden_;
};

/// Enough rows for the fused call to share its work, in bounded memory.
inline std::int64_t rows_to_predict_at_once(std::int64_t nodes, std::int64_t columns) {
  return std::min(nodes, std::max<std::int64_t>((std::int64_t{1} << 26) / columns, 256));
}

}  // namespace hopfuse::nn
