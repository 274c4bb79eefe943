#include "hopfuse/io/hdf5/arrays.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "hopfuse/core/search.hpp"
#include "hopfuse/io/decimal.hpp"

namespace hopfuse::detail::hdf5 {
namespace {

constexpr std::int64_t block_length = 1 << 22;

void require_numbers(const Object& dataset) {
  const H5T_class_t kind = dataset.type_class();
  require(kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM, dataset.path(),
          kind == H5T_COMPOUND ? " holds complex numbers or records" : " does not hold numbers",
          ", but real numbers are needed");
}

void require_integers(const Object& dataset) {
  require(dataset.type_class() == H5T_INTEGER || dataset.size() == 0, dataset.path(),
          " must hold integers");
}

std::string place_of(const Line& line, std::int64_t i) {
  i += line.first;
  if (line.dataset.shape().size() != 2) return concat(line.dataset.path(), "[", i, "]");
  return line.axis == 0 ? concat(line.dataset.path(), "[", i, ", ", line.across, "]")
                        : concat(line.dataset.path(), "[", line.across, ", ", i, "]");
}

template <class T>
void read_run(const Line& line, std::int64_t begin, std::int64_t length, T* values) {
  begin += line.first;
  const std::size_t rank = line.dataset.shape().size();
  std::vector<hsize_t> first(rank, line.across);
  std::vector<hsize_t> count(rank, 1);
  if (rank == 2 && line.axis == 0 && line.dataset.shape()[1] == 2) {
    // HDF5 takes far longer to pick one column than to read both.
    std::vector<T> pairs(2 * length);
    line.dataset.read({static_cast<hsize_t>(begin), 0}, {static_cast<hsize_t>(length), 2},
                      pairs.data());
    for (std::int64_t i = 0; i < length; ++i) values[i] = pairs[2 * i + line.across];
    return;
  }
  if (rank > 0) {
    first[line.axis] = begin;
    count[line.axis] = length;
  }
  line.dataset.read(first, count, values);
}

/// Calls fill(begin, length, values) for each block of a new array.
template <class T, class Fill>
HostArray<T> read_blocks(const Line& line, const Progress& progress, const Fill& fill) {
  const std::int64_t size = line.size();
  const auto values = host_array<T>(concat("the ", size, " values of ", line.dataset.path()), size);
  const std::int64_t step = round_up(block_length, line.dataset.chunk_extent(line.axis));
  for (std::int64_t begin = 0; begin < size; begin += step) {
    fill(begin, min(step, size - begin), values.data() + begin);
    report(progress, "reading " + line.dataset.path(), static_cast<double>(min(begin + step, size)),
           static_cast<double>(size));
  }
  return values;
}

template <class T>
struct Outside {
  const T* values;
  T low;
  T high;
  bool always;

  KOKKOS_FORCEINLINE_FUNCTION bool operator()(std::int64_t i) const {
    return (values[i] < low) | (values[i] > high) | always;
  }
};

/// HDF5 would clamp a value that its target type cannot hold, so it is read as Stored and checked.
template <class T, class Stored>
HostArray<T> read_checked(const Line& line, std::int64_t highest, const std::string& rule,
                          const Progress& progress) {
  std::vector<Stored> wide;
  const auto high = static_cast<Stored>(highest);
  return read_blocks<T>(line, progress, [&](std::int64_t begin, std::int64_t length, T* values) {
    if (sizeof(Stored) > sizeof(T)) wide.resize(length);
    Stored* const stored =
        sizeof(Stored) > sizeof(T) ? wide.data() : reinterpret_cast<Stored*>(values);
    read_run(line, begin, length, stored);
    if (const auto bad = find_first("hopfuse::check_values", Host(), length,
                                    Outside<Stored>{stored, 0, high, highest < 0})) {
      fail(place_of(line, begin + *bad), " is ", stored[*bad], ", but ", rule);
    }
    if (sizeof(Stored) > sizeof(T)) std::copy_n(stored, length, values);
  });
}

class DenseTable final : public TableReadAs<DenseTable> {
 public:
  explicit DenseTable(const Object& dataset)
      : dataset_(dataset),
        rank_(dataset.shape().size()),
        transposed_(rank_ == 2 && dataset.has_attribute("MATLAB_class")) {
    require_numbers(dataset);
    require(rank_ == 1 || rank_ == 2, dataset.path(), " has ", rank_,
            " axes, but must have 1 or 2");
    const std::vector<std::int64_t> shape = dataset.shape();
    name = dataset.path();
    rows = shape[transposed_ ? 1 : 0];
    columns = rank_ == 1 ? 1 : shape[transposed_ ? 0 : 1];
    needs_double = is_wider_than_float(dataset);
    chunk_rows = dataset.chunk_extent(transposed_ ? 1 : 0);
  }

  template <class T>
  void read_as(hsize_t first, const MatrixRef<T>& block) const {
    const auto height = static_cast<hsize_t>(block.rows);
    const auto width = static_cast<hsize_t>(block.columns);
    if (rank_ == 1) return dataset_.read({first}, {height}, block.data);
    if (!transposed_) return dataset_.read({first, 0}, {height, width}, block.data);
    std::vector<T> by_column(height * width);
    dataset_.read({0, first}, {width, height}, by_column.data());
    host_for("hopfuse::transpose", block.rows, [&](std::int64_t i) {
      for (std::int64_t c = 0; c < block.columns; ++c) block(i, c) = by_column[c * height + i];
    });
  }

 private:
  Object dataset_;
  std::size_t rank_;
  bool transposed_;
};

}  // namespace

Line Line::of(const Object& vector) {
  const std::vector<std::int64_t> shape = vector.shape();
  require(shape.size() <= 1 || (shape.size() == 2 && (shape[0] == 1 || shape[1] == 1)),
          vector.path(), " must be a vector, but has several rows and columns");
  return {vector, shape.size() == 2 && shape[0] == 1 ? 1 : 0, 0};
}

std::int64_t Line::size() const {
  const std::vector<std::int64_t> shape = dataset.shape();
  return end.value_or(shape.empty() ? 1 : shape[axis]) - first;
}

Line edge_line(const Object& array, const RawGraph& raw) {
  Line line = Line::of(array);
  require(line.size() == size_of(raw.sources), array.path(), " has ", line.size(),
          " values, but there are ", raw.sources.size(), " entries");
  return line;
}

HostArray<NodeId> read_ids(const Line& line, std::int64_t limit, const Progress& progress) {
  require_integers(line.dataset);
  require(line.dataset.was_written(), line.dataset.path(), " claims ", line.size(),
          " ids, but none was written");
  const std::string rule = limit < max_nodes ? concat("the graph has ", limit, " nodes")
                                             : concat("node ids are 0 to ", max_nodes - 1);
  const bool is_unsigned = line.dataset.is_unsigned();
  if (line.dataset.type_size() <= sizeof(NodeId)) {
    return is_unsigned ? read_checked<NodeId, std::uint32_t>(line, limit - 1, rule, progress)
                       : read_checked<NodeId, std::int32_t>(line, limit - 1, rule, progress);
  }
  return is_unsigned ? read_checked<NodeId, std::uint64_t>(line, limit - 1, rule, progress)
                     : read_checked<NodeId, std::int64_t>(line, limit - 1, rule, progress);
}

HostArray<std::int64_t> read_integers(const Line& line, const Progress& progress) {
  require_integers(line.dataset);
  if (line.dataset.is_unsigned()) {
    return read_checked<std::int64_t, std::uint64_t>(line, INT64_MAX, "it must be below 2^63",
                                                     progress);
  }
  return read_blocks<std::int64_t>(line, progress,
                                   [&](auto... block) { read_run(line, block...); });
}

HostArray<double> read_reals(const Line& line, const Progress& progress) {
  require_numbers(line.dataset);
  return read_blocks<double>(line, progress, [&](auto... block) { read_run(line, block...); });
}

void read_times(const Line& line, RawGraph& raw, const Progress& progress) {
  const std::vector<std::int64_t> scale = line.dataset.integer_attribute("time_scale");
  raw.dated = line.dataset.text_attribute("time_unit") == "s";
  if (line.dataset.type_class() != H5T_FLOAT) {
    raw.times = read_integers(line, progress);
    raw.time_scale = scale.empty() ? 1 : scale[0];
    require(raw.time_scale >= 1, "the time_scale of ", line.dataset.path(), " is ", raw.time_scale);
    return;
  }
  const HostArray<double> reals = read_reals(line, progress);
  const bool single = line.dataset.type_size() <= sizeof(float);
  const auto decimal = [&](std::int64_t i) {
    std::array<char, 64> text{};
    char* const last = text.data() + text.size();
    // Whole numbers are exact as they are; their shortest decimals may end in other digits.
    const bool narrow = single && reals(i) != std::floor(reals(i));
    const char* end = narrow ? std::to_chars(text.data(), last, static_cast<float>(reals(i))).ptr
                             : std::to_chars(text.data(), last, reals(i)).ptr;
    return parse_decimal({text.data(), static_cast<std::size_t>(end - text.data())});
  };
  int wanted = 0;
  double largest = 0;
  for (std::int64_t i = 0; i < size_of(reals); ++i) {
    const std::optional<Decimal> time = decimal(i);
    if (!time)
      fail(place_of(line, i), " is ", reals(i), ", which is not a time that 64 bits can hold");
    wanted = max(wanted, time->places);
    largest = max(largest, std::abs(reals(i)));
  }
  int places = min(wanted, max_time_places);
  while (places > 0 && largest * static_cast<double>(power_of_ten(places)) >= 9e18) --places;
  if (places < wanted) {
    raw.notes.push_back(concat("the times in ", line.dataset.path(), " are rounded to ", places,
                               " decimal places, the most that 64 bits hold"));
  }
  raw.time_scale = power_of_ten(places);
  raw.times = host_array<std::int64_t>("times", size_of(reals));
  host_for("hopfuse::scale_times", size_of(reals), [&](std::int64_t i) {
    raw.times(i) = to_ticks(decimal(i).value_or(Decimal()), places).value_or(0);
  });
}

bool is_wider_than_float(const Object& dataset) {
  return dataset.type_size() > (dataset.type_class() == H5T_FLOAT ? 4 : 2);
}

NodeTablePtr open_dense_table(const Object& dataset) {
  return std::make_unique<DenseTable>(dataset);
}

}  // namespace hopfuse::detail::hdf5
