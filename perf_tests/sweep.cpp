#include "sweep.hpp"

#include "register.hpp"

namespace bench {
namespace {

using hopfuse::detail::concat;

struct Limits {
  double launch_seconds;
  double bytes_per_second;
};

/// An empty kernel, and a copy that is far larger than the caches.
Limits measure_limits() {
  constexpr std::int64_t bytes = 1 << 30;
  const Kokkos::View<double*, Space> from("from", bytes / sizeof(double));
  const Kokkos::View<double*, Space> to("to", bytes / sizeof(double));
  const auto copy = KOKKOS_LAMBDA(std::int64_t i) { to(i) = from(i); };
  const auto seconds = [&](std::int64_t count) {
    return median_seconds([&](int) { hopfuse::detail::parallel_for("copy", Exec(), count, copy); });
  };
  return {seconds(1), 2 * bytes / seconds(static_cast<std::int64_t>(to.size()))};
}

void add(const NamedMatrix& matrix, const std::string& word, Operation operation,
         const Point& point) {
  add_benchmark(concat("sweep/", matrix.name, '/', word, '/', point.name), benchmark::kMicrosecond,
                [=](benchmark::State& state) {
                  static const Limits limits = measure_limits();
                  try {
                    const Timed timed = time_point(matrix, operation, point);
                    const double floor =
                        limits.launch_seconds + timed.bytes / limits.bytes_per_second;
                    state.SetIterationTime(timed.seconds);
                    state.counters["floor_us"] = 1e6 * floor;
                    state.counters["over_floor"] = timed.seconds / floor;
                  } catch (const hopfuse::OutOfMemory& error) {
                    state.SkipWithError(error.what());
                  }
                });
}

template <class Member, class Value>
Point with(const std::string& name, Member Point::*member, const Value& value, Point point = {}) {
  point.name = name;
  point.*member = value;
  return point;
}

std::vector<Point> feature_points(const Point& base, const std::string& suffix) {
  std::vector<Point> points{
      with("double" + suffix, &Point::doubles, true, base),
      with("left" + suffix, &Point::layout, Layout::column_major, base),
      with("strided" + suffix, &Point::layout, Layout::every_other_column, base)};
  for (const int width : {1, 3, 16, 512, 4096}) {
    points.push_back(with(concat("width", width, suffix), &Point::width, width, base));
  }
  return points;
}

std::vector<Point> selection_points() {
  std::vector<Point> points{{}, with("offsets32", &Point::narrow_offsets, true)};
  for (const int batch : {1, 64, 65'536, 1'000'000}) {
    points.push_back(with(concat("batch", batch), &Point::batch, batch));
  }
  for (const std::vector<int>& fanouts : std::vector<std::vector<int>>{
           {1}, {100}, {4096}, {-1}, {1, 1}, {100, 100}, {4096, 10}, {-1, -1}, {10, 10, 10, 10}}) {
    std::string name = "fanout";
    for (const int fanout : fanouts) name += concat('_', fanout);
    points.push_back(with(name, &Point::fanouts, fanouts));
  }
  points.push_back(with("weighted", &Point::weighted, true));
  points.push_back(with("windowed", &Point::windowed, true));
  return points;
}

void add_matrix(const NamedMatrix& matrix) {
  add(matrix, "check", Operation::check, {});
  add(matrix, "plan", Operation::plan, {});
  add(matrix, "index", Operation::index, with("weighted", &Point::weighted, true));
  add(matrix, "index", Operation::index, with("windowed", &Point::windowed, true));
  add(matrix, "propagate", Operation::propagate, {});
  for (const Point& point : feature_points({}, ""))
    add(matrix, "propagate", Operation::propagate, point);

  std::vector<Point> points = selection_points();
  for (const Point& point : points) {
    if (point.fanouts[0] != hopfuse::all_neighbors) add(matrix, "padded", Operation::padded, point);
    add(matrix, "blocks", Operation::blocks, point);
  }
  for (const Point& point : feature_points({}, "")) points.push_back(point);
  for (const Point& point : feature_points(with("", &Point::batch, 65'536), "_batch65536")) {
    if (point.width <= 64) points.push_back(point);
  }
  for (const Point& point : points) {
    add(matrix, "fused", Operation::fused, point);
    add(matrix, "backward", Operation::backward, point);
  }
}

}  // namespace

void register_sweep_benchmarks() {
  for (const NamedMatrix& matrix : other_matrices()) add_matrix(matrix);
}

}  // namespace bench
