#include "hopfuse/nn/parameters.hpp"

#include <cfloat>

#include "hopfuse/core/entries.hpp"
#include "hopfuse/core/launcher.hpp"
#include "hopfuse/core/random.hpp"
#include "hopfuse/core/search.hpp"
#include "hopfuse/nn/streams.hpp"

namespace hopfuse::nn {
namespace {

using namespace detail;

constexpr double mean_memory = 0.9;
constexpr double square_memory = 0.999;
/// Entries that a thread loads at once. Every parameter and every padded row is a multiple of it.
constexpr int run = 4;

struct alignas(16) Run {
  float entries[run];
};

struct Adam {
  float* value;
  float* gradient;
  float* mean;
  float* square;
  const Step* step;
  float rate;
  float penalty;
  float shrink;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t first, bool decays) const {
    const auto at = [&](float* array) -> Run& { return *reinterpret_cast<Run*>(array + first); };
    const float mean_correction = step->mean_correction;
    const float square_correction = step->square_correction;
    Run w = at(value);
    Run m = at(mean);
    Run v = at(square);
    const Run gradients = at(gradient);
    for (int i = 0; i < run; ++i) {
      const float g = gradients.entries[i] + (decays ? penalty : 0) * w.entries[i];
      m.entries[i] = flushed(float{mean_memory} * m.entries[i] + float{1 - mean_memory} * g);
      v.entries[i] =
          flushed(float{square_memory} * v.entries[i] + float{1 - square_memory} * g * g);
      w.entries[i] = flushed((decays ? shrink : 1) * w.entries[i] -
                             rate * mean_correction * m.entries[i] /
                                 (::sqrtf(square_correction * v.entries[i]) + 1e-8F));
    }
    at(value) = w;
    at(mean) = m;
    at(square) = v;
  }

  /// What only decays would end among the subnormal numbers, on which a CPU is very slow.
  KOKKOS_FORCEINLINE_FUNCTION static float flushed(float x) { return ::fabsf(x) < 1e-30F ? 0 : x; }
};

template <class Exec>
Adam adam_for(const Parameter<Exec>& first, const AdamOptions& options, const Step* step) {
  const bool decoupled = options.optimizer == Optimizer::adamw;
  return {first.value.data(),
          first.gradient.data(),
          first.mean.data(),
          first.square.data(),
          step,
          static_cast<float>(options.learning_rate),
          static_cast<float>(decoupled ? 0 : options.weight_decay),
          static_cast<float>(decoupled ? 1 - options.learning_rate * options.weight_decay : 1)};
}

struct DenseUpdate {
  Adam adam;
  std::int64_t decayed_size;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t i) const {
    adam(i * run, i * run < decayed_size);
  }
};

struct RowUpdate {
  Adam adam;
  RowList list;
  int runs;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team& team, const TeamPlace& place) const {
    const int group = max(gpu_team_size / runs, 1);
    const int count = *list.count;
    for (std::int64_t first = place.index * group; first < count; first += place.count * group) {
      for_each_in_rows(
          team, static_cast<int>(min<std::int64_t>(group, count - first)), runs,
          [&](int) { return runs; },
          [&](int row, int i) {
            const std::int64_t entry = (std::int64_t{list.rows[first + row]} * runs + i) * run;
            adam(entry, true);
            *reinterpret_cast<Run*>(adam.gradient + entry) = {};
          });
    }
  }
};

template <class Exec>
void draw_values(const Exec& exec, const MatrixRef<float>& value, const ParameterShape& shape,
                 RandomStream random) {
  const double scale = shape.scale;
  const bool normal = shape.normal;
  for_each_entry(
      "hopfuse::draw_parameters", exec, value.rows, value.columns,
      KOKKOS_LAMBDA(std::int64_t i, std::int64_t c) {
        const std::int64_t entry = i * value.columns + c;
        value(i, c) = static_cast<float>(
            scale * (normal ? random.normal(entry) : 2 * random.unit(entry) - 1));
      });
}

struct IsNotFinite {
  const float* values;
  KOKKOS_FORCEINLINE_FUNCTION bool operator()(std::int64_t i) const {
    return !(::fabsf(values[i]) <= FLT_MAX);
  }
};

std::int64_t padded_columns(const ParameterShape& shape) {
  return round_up<std::int64_t>(shape.columns, run);
}

}  // namespace

template <class Exec>
void move_step(const Exec& exec, Step* step, std::uint64_t seed, std::int64_t index,
               bool relative) {
  parallel_for(
      "hopfuse::move_step", exec, 1, KOKKOS_LAMBDA(std::int64_t) {
        const std::int64_t now = step->index = index + (relative ? step->index : 0);
        const RandomStream own = stream_for(seed, Purpose::steps).fork(now);
        step->seed = own.bits(0);
        step->second_seed = own.bits(1);
        step->mean_correction = static_cast<float>(1 / (1 - ::pow(double{mean_memory}, now + 1.0)));
        step->square_correction =
            static_cast<float>(1 / (1 - ::pow(double{square_memory}, now + 1.0)));
      });
}

template <class Exec>
Parameters<Exec>::Parameters(const Exec& exec, const std::vector<ParameterShape>& shapes,
                             std::uint64_t seed) {
  std::int64_t size = 0;
  std::vector<std::int64_t> starts;
  for (const ParameterShape& shape : shapes) {
    require(shape.sparse || (dense_size_ == size && (!shape.decays || decayed_size_ == size)),
            shape.name, " is out of order: parameters that decay come first, and sparse ones last");
    starts.push_back(size);
    size += round_up<std::int64_t>(shape.rows * padded_columns(shape), 32);
    if (!shape.sparse) dense_size_ = size;
    if (!shape.sparse && shape.decays) decayed_size_ = size;
  }
  require_memory<typename Exec::memory_space>("the parameters",
                                              4.0 * sizeof(float) * static_cast<double>(size));
  for (auto& array : arrays_) {
    array = allocate<float*>(exec, "parameters", size);
    Kokkos::deep_copy(exec, array, 0.0F);
  }
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const ParameterShape& shape = shapes[i];
    const auto part = [&](int array) {
      return Matrix<Exec>(
          arrays_[array].data() + starts[i],
          Kokkos::LayoutStride(shape.rows, padded_columns(shape), shape.columns, 1));
    };
    parameters_.push_back({shape.name, part(0), part(1), part(2), part(3)});
    draw_values(exec, matrix_ref<float>(part(0)), shape,
                stream_for(seed, Purpose::parameters).fork(i));
  }
}

template <class Exec>
void Parameters<Exec>::update(const Exec& exec, const AdamOptions& options,
                              const Step* step) const {
  parallel_for("hopfuse::adam", exec, dense_size_ / run,
               DenseUpdate{adam_for(parameters_[0], options, step), decayed_size_});
}

template <class Exec>
void Parameters<Exec>::update_rows(const Exec& exec, int i, const RowList& rows,
                                   const AdamOptions& options, const Step* step) const {
  const Launcher<Exec> launcher(exec, KernelPath::fastest);
  const auto runs = static_cast<int>(parameters_[i].value.stride(0) / run);
  launcher.teams(
      "hopfuse::adam_rows",
      min<std::int64_t>(rows.capacity, launcher.machine.processors * (is_host<Exec> ? 1 : 64)), 0,
      RowUpdate{adam_for(parameters_[i], options, step), rows, runs});
}

template <class Exec>
bool Parameters<Exec>::are_finite(const Exec& exec) const {
  const auto size = static_cast<std::int64_t>(arrays_[0].size());
  // A gradient that overflowed stops its weight for good, without making it NaN.
  return !find_first("hopfuse::check_parameters", exec, size, IsNotFinite{arrays_[0].data()}) &&
         !find_first("hopfuse::check_parameters", exec, size, IsNotFinite{arrays_[3].data()});
}

#define HOPFUSE_INSTANTIATE(Exec)  \
  template class Parameters<Exec>; \
  template void move_step(const Exec&, Step*, std::uint64_t, std::int64_t, bool);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::nn
