#pragma once

#include "hopfuse/graph/dataset.hpp"
#include "hopfuse/io/read_options.hpp"

namespace hopfuse {

/// What a file held, and what the reader has to say about it.
template <class MemorySpace>
struct GraphFile : Dataset<MemorySpace> {
  /// Such as "hopfuse" or "Matrix Market".
  std::string layout;
  /// Known even if the features were not loaded; 0 if there are none.
  std::int64_t feature_width = 0;
  /// What a user should be told, such as that the nodes were renumbered.
  std::vector<std::string> notes;
};

/// Reads a graph in any format of docs/formats.md, found by content, into the instance's memory.
///
/// Throws Error with the file, the place and the cause. As HDF5 itself, it is for one thread at a
/// time.
template <class Exec>
GraphFile<typename Exec::memory_space> read_graph(const Exec& exec, const std::string& path,
                                                  const ReadOptions& options = {});

}  // namespace hopfuse
