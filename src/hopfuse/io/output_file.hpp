#pragma once

#include <memory>
#include <vector>

#include "hopfuse/core/progress.hpp"
#include "hopfuse/graph/dataset.hpp"

namespace hopfuse {

/// An HDF5 file that takes its name only when commit() succeeds, so that a failed or killed run
/// leaves an older file whole. Every member throws Error with the file and the cause.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path, Progress progress = nullptr);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Writes a contiguous vector or a row-major matrix from the instance's memory, block by block.
  /// `shape` may give it more axes. BFloat16 is written as float.
  template <class Exec, class View>
  void write(const Exec& exec, const std::string& name, const View& view,
             std::vector<std::int64_t> shape = {}) {
    using T = typename View::non_const_value_type;
    static_assert(detail::can_access<Exec, typename View::memory_space>,
                  "hopfuse: the execution space cannot reach the View");
    if constexpr (detail::rank_of<View> == 1) {
      const auto vector = detail::vector_ref<const T>(view);
      write_rows(exec, name, detail::MatrixRef<const T>{vector.data, vector.size, 1, vector.stride},
                 shape.empty() ? std::vector{vector.size} : shape);
    } else {
      const auto matrix = detail::matrix_ref<const T>(view);
      write_rows(exec, name, matrix,
                 shape.empty() ? std::vector{matrix.rows, matrix.columns} : shape);
    }
  }

  /// Writes a graph and all that is beside it in hopfuse's own format.
  template <class Exec>
  void write_graph(const Exec& exec, const Dataset<typename Exec::memory_space>& data);

  void write_strings(const std::string& name, const std::vector<std::string>& strings);
  void write_attribute(const std::string& object, const std::string& name, std::int64_t value);
  /// Says beside a dataset of times what its ticks count. The arguments are Dataset's.
  void describe_times(const std::string& name, std::int64_t time_scale, bool dated);
  void commit();

  /// Where the file is until then, for a signal handler to remove.
  const std::string& draft_path() const;

 private:
  template <class Exec, class T>
  void write_rows(const Exec& exec, const std::string& name, const detail::MatrixRef<const T>& rows,
                  const std::vector<std::int64_t>& shape);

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
