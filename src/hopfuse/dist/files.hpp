#pragma once
// The files of a partitioned job, which are part of hopfuse::io.

#include "hopfuse/core/ranks.hpp"
#include "hopfuse/io/output_file.hpp"
#include "hopfuse/io/read.hpp"

namespace hopfuse::dist {

/// How a file that cannot be read in parts is first rewritten, by rank 0.
struct Conversion {
  /// The copy is named after this, and must be where every rank can read it. It is removed again.
  std::string beside = "hopfuse";
  /// Told the copy's name before the work starts.
  std::function<void(const std::string&)> on_start = nullptr;
};

/// Collective. Reads this rank's run of rows, balanced by edges, with their edge data, features,
/// labels and masks, as PartitionedGraph takes them. `node_names` are those of all nodes, if
/// `options.parts` asks for them, which the ranks may do differently. An error on any rank throws
/// on all.
template <class Exec>
GraphFile<typename Exec::memory_space> read_partition(const Exec& exec, const Ranks& ranks,
                                                      const std::string& path,
                                                      const ReadOptions& options = {},
                                                      const Conversion& conversion = {});

/// One OutputFile for all ranks, which rank 0 writes. Every member but `file` is collective.
class SharedOutput {
 public:
  /// As OutputFile's.
  SharedOutput(const Ranks& ranks, const std::string& path, const Progress& progress = nullptr);

  /// Null except on rank 0.
  OutputFile* file() const { return file_.get(); }

  /// As OutputFile's, of the ranks' rows in their order. `shape` is that of this rank's.
  template <class Exec, class View>
  void write(const Exec& exec, const std::string& name, const View& view,
             const std::vector<std::int64_t>& shape = {}) {
    const std::vector<std::int64_t> starts = ranks_.starts(view.extent(0));
    write_at(exec, name, view, starts[ranks_.rank()], starts.back(), shape);
  }

  /// The same for any rows of a dataset that has `all_rows`, and is written in several calls.
  template <class Exec, class View>
  void write_at(const Exec& exec, const std::string& name, const View& view, std::int64_t first_row,
                std::int64_t all_rows, const std::vector<std::int64_t>& shape = {}) {
    std::vector<std::int64_t> whole = shape.empty() ? detail::shape_of(view) : shape;
    whole[0] = all_rows;
    ranks_.together([&] { write_rows(exec, name, detail::as_rows<Exec>(view), first_row, whole); });
  }

  /// Gives the file its name once every rank has written.
  void commit();

 private:
  template <class Exec, class T>
  void write_rows(const Exec& exec, const std::string& name, const detail::MatrixRef<const T>& rows,
                  std::int64_t first_row, const std::vector<std::int64_t>& shape);

  Ranks ranks_;
  std::unique_ptr<OutputFile> file_;
};

}  // namespace hopfuse::dist
