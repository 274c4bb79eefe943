#pragma once

#include <memory>
#include <vector>

#include "hopfuse/core/progress.hpp"
#include "hopfuse/graph/dataset.hpp"

namespace hopfuse {
namespace detail {

/// A vector is one column.
template <class Exec, class View, class T = typename View::non_const_value_type>
MatrixRef<const T> as_rows(const View& view) {
  static_assert(can_access<Exec, typename View::memory_space>,
                "hopfuse: the execution space cannot reach the View");
  if constexpr (rank_of<View> == 1) {
    const auto vector = vector_ref<const T>(view);
    return {vector.data, vector.size, 1, vector.stride};
  } else {
    return matrix_ref<const T>(view);
  }
}

template <class View>
std::vector<std::int64_t> shape_of(const View& view) {
  std::vector<std::int64_t> shape(rank_of<View>);
  for (int axis = 0; axis < rank_of<View>; ++axis)
    shape[axis] = static_cast<std::int64_t>(view.extent(axis));
  return shape;
}

}  // namespace detail

namespace dist {
class SharedOutput;
}

/// An HDF5 file that takes its name only when commit() succeeds, so that a failed or killed run
/// leaves an older file whole. Every member throws Error with the file and the cause.
class OutputFile {
 public:
  /// Opens a draft beside `path`. The destructor removes it unless it was committed.
  explicit OutputFile(const std::string& path, Progress progress = nullptr);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Writes a contiguous vector or a row-major matrix from the instance's memory, block by block.
  /// `shape` may give it more axes. BFloat16 is written as float.
  template <class Exec, class View>
  void write(const Exec& exec, const std::string& name, const View& view,
             const std::vector<std::int64_t>& shape = {}) {
    write_rows(exec, name, detail::as_rows<Exec>(view), std::nullopt,
               shape.empty() ? detail::shape_of(view) : shape);
  }

  /// Writes a graph and all that is beside it in hopfuse's own format.
  template <class Exec>
  void write_graph(const Exec& exec, const Dataset<typename Exec::memory_space>& data);

  /// As a dataset of UTF-8 text.
  void write_strings(const std::string& name, const std::vector<std::string>& strings);
  /// `object` is a dataset that was written, or "/".
  void write_attribute(const std::string& object, const std::string& name, std::int64_t value);
  /// Says beside a dataset of times what its ticks count. The arguments are Dataset's.
  void describe_times(const std::string& name, std::int64_t time_scale, bool dated);
  /// Closes the draft and gives it its name. Nothing can be written afterwards.
  void commit();
  /// In place of commit(): the draft can then be read, until this object is destroyed.
  void close();

  /// Where the file is until then, for a signal handler to remove.
  const std::string& draft_path() const;

 private:
  friend class dist::SharedOutput;

  /// With `first_row`, they are only some of the dataset's.
  template <class Exec, class T>
  void write_rows(const Exec& exec, const std::string& name, const detail::MatrixRef<const T>& rows,
                  std::optional<std::int64_t> first_row, const std::vector<std::int64_t>& shape);

  struct State;
  std::unique_ptr<State> state_;
};

/// Writes the graph in hopfuse's own format, replacing an older file only once the new one is
/// whole.
template <class Exec>
void write_graph(const Exec& exec, const std::string& path,
                 const Dataset<typename Exec::memory_space>& data) {
  OutputFile file(path);
  file.write_graph(exec, data);
  file.commit();
}

}  // namespace hopfuse
