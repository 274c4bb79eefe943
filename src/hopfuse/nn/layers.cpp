#include "hopfuse/nn/layers.hpp"

#include "hopfuse/core/entries.hpp"
#include "hopfuse/core/random.hpp"
#include "hopfuse/nn/lanes.hpp"

namespace hopfuse::nn {
namespace {

using namespace detail;

/// Takes four columns at a time, which share one random number.
template <bool rectify>
struct DropEntries {
  static constexpr int run = 4;
  MatrixRef<float> from;
  MatrixRef<float> to;
  const float* row_scales;
  Dropout drop;
  /// Of 2^16.
  std::uint32_t dropped;
  float kept_scale;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i, std::int64_t group) const {
    std::uint64_t bits = 0;
    if (dropped > 0) {
      const std::int64_t row = drop.rows != nullptr ? drop.rows[i] : i;
      // Past the forks that sampling takes.
      bits = RandomStream(drop.step->second_seed)
                 .fork(16 + drop.layer)
                 .bits(row * from.columns + group);
    }
    const float scale = kept_scale * (row_scales != nullptr ? row_scales[i] : 1);
    const auto count = static_cast<int>(min<std::int64_t>(run, from.columns - group * run));
    float values[run] = {};
    HOPFUSE_UNROLL
    for (int j = 0; j < run; ++j) {
      if (j < count) values[j] = from.row(i)[group * run + j];
    }
    HOPFUSE_UNROLL
    for (int j = 0; j < run; ++j) {
      const bool kept = ((bits >> 16 * j & 0xFFFFU) >= dropped) & !(rectify && values[j] < 0);
      if (j < count) to.row(i)[group * run + j] = values[j] * (scale * static_cast<float>(kept));
    }
  }
};

std::uint32_t dropped_of(const Dropout& drop) {
  require(drop.rate >= 0 && drop.rate < 1, "the dropout rate is ", drop.rate,
          ", but must be from 0 to below 1");
  return static_cast<std::uint32_t>(drop.rate * 0x10000);
}

float kept_scale_of(const Dropout& drop) {
  return 0x1p16F / static_cast<float>(0x10000 - dropped_of(drop));
}

template <class Exec>
MatrixRef<float> shaped_as(const char* name, const Matrix<Exec>& matrix,
                           const Matrix<Exec>& other) {
  const auto ref = matrix_ref<float>(matrix);
  require_shape(name, ref, other.extent(0), "to match", other.extent(1));
  require(ref.column_stride == 1 || ref.empty(), name, " must be row-major");
  return ref;
}

template <bool rectify, class Exec>
void drop_entries(const Exec& exec, const Dropout& drop, const Matrix<Exec>& input,
                  const Matrix<Exec>& output, const float* row_scales) {
  const auto from = shaped_as<Exec>("the input", input, input);
  const DropEntries<rectify> kernel{from,
                                    shaped_as<Exec>("the output", output, input),
                                    row_scales,
                                    drop,
                                    dropped_of(drop),
                                    kept_scale_of(drop)};
  for_each_entry(rectify ? "hopfuse::relu" : "hopfuse::dropout", exec, from.rows,
                 ceil_div<std::int64_t>(from.columns, DropEntries<rectify>::run), kernel);
}

struct RowLoss {
  Loss loss;
  MatrixRef<float> scores;
  Targets targets;

  template <class Lanes>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Lanes& lanes, std::int64_t i) const {
    float* const row = scores.row(i);
    const auto columns = static_cast<int>(scores.columns);
    const int label = targets.labels[i];
    if (label < 0) return lanes.each(columns, [&](int c) { row[c] = 0; });
    const float share = 1 / static_cast<float>(targets.step->examples * targets.rows_per_example);
    const float value = loss == Loss::cross_entropy
                            ? cross_entropy(lanes, row, columns, label, share)
                            : logistic(lanes, row, columns, label, share);
    lanes.once([&] { targets.losses[i] += static_cast<double>(share) * value; });
  }

 private:
  /// Anything smaller would end among the subnormal numbers, on which a CPU is very slow.
  KOKKOS_FORCEINLINE_FUNCTION static float exp_or_zero(float x) { return x < -40 ? 0 : ::expf(x); }

  template <class Lanes>
  KOKKOS_FORCEINLINE_FUNCTION static float cross_entropy(const Lanes& lanes, float* row,
                                                         int columns, int label, float share) {
    const float own = row[label];
    const float largest = lanes.most(columns, [&](int c) { return row[c]; });
    const float total =
        lanes.sum(columns, [&](int c) { return row[c] = exp_or_zero(row[c] - largest); });
    const float scale = share / total;
    lanes.each(columns, [&](int c) { row[c] = scale * row[c] - (c == label ? share : 0); });
    return ::logf(total) + largest - own;
  }

  template <class Lanes>
  KOKKOS_FORCEINLINE_FUNCTION static float logistic(const Lanes& lanes, float* row, int columns,
                                                    int label, float share) {
    const int negatives = lanes.sum(
        columns, [&](int c) { return static_cast<int>(c != label && row[c] != -INFINITY); });
    return lanes.sum(columns, [&](int c) {
      if (row[c] == -INFINITY && c != label) return row[c] = 0;
      const float wrong = c == label ? -row[c] : row[c];
      const float weight = c == label ? 1 : 1 / static_cast<float>(negatives);
      const float tail = exp_or_zero(-::fabsf(wrong));
      row[c] = (c == label ? -share : share) * weight * (wrong > 0 ? 1 : tail) / (1 + tail);
      return weight * ((wrong > 0 ? wrong : 0) + ::log1pf(tail));
    });
  }
};

}  // namespace

template <class Exec>
Matrix<Exec> make_linear_input(const Exec& exec, std::int64_t rows, std::int64_t columns) {
  const Matrix<Exec> input = make_features<float>(exec, "a layer's input", rows, columns + 1);
  const auto entries = matrix_ref<float>(input);
  for_each_entry(
      "hopfuse::clear_input", exec, rows, columns + 1,
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t c) { entries(i, c) = c == columns ? 1 : 0; });
  return input;
}

template <class Exec>
void dropout(const Exec& exec, const Dropout& drop, const Matrix<Exec>& input,
             const Matrix<Exec>& output, const float* row_scales) {
  drop_entries<false>(exec, drop, input, output, row_scales);
}

template <class Exec>
void relu(const Exec& exec, const Matrix<Exec>& values, const Dropout& drop) {
  drop_entries<true>(exec, drop, values, values, nullptr);
}

template <class Exec>
void relu_backward(const Exec& exec, const Matrix<Exec>& values, const Matrix<Exec>& gradient,
                   const Dropout& drop) {
  const auto kept = shaped_as<Exec>("the values", values, values);
  const auto to = shaped_as<Exec>("the gradient", gradient, values);
  const float scale = kept_scale_of(drop);
  for_each_entry(
      "hopfuse::relu_backward", exec, to.rows, to.columns,
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t c) {
        to.row(i)[c] *= scale * static_cast<float>(kept.row(i)[c] > 0);
      });
}

template <class Exec>
void loss_and_gradient(const Exec& exec, Loss loss, const Matrix<Exec>& scores,
                       const Targets& targets) {
  for_each_row("hopfuse::loss", exec, scores.extent(0),
               RowLoss{loss, shaped_as<Exec>("the scores", scores, scores), targets});
}

#define HOPFUSE_INSTANTIATE(Exec)                                                              \
  template Matrix<Exec> make_linear_input(const Exec&, std::int64_t, std::int64_t);            \
  template void dropout(const Exec&, const Dropout&, const Matrix<Exec>&, const Matrix<Exec>&, \
                        const float*);                                                         \
  template void relu(const Exec&, const Matrix<Exec>&, const Dropout&);                        \
  template void relu_backward(const Exec&, const Matrix<Exec>&, const Matrix<Exec>&,           \
                              const Dropout&);                                                 \
  template void loss_and_gradient(const Exec&, Loss, const Matrix<Exec>&, const Targets&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::nn
