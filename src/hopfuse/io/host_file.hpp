#pragma once

#include "hopfuse/io/node_table.hpp"
#include "hopfuse/io/read.hpp"

namespace hopfuse::detail {

/// All of a file but its features, which are left to be streamed to where they are wanted.
struct HostFile {
  GraphFile<Kokkos::HostSpace> contents;
  NodeTablePtr features;
};

/// Finds the format, and calls its reader. The caller holds an hdf5::QuietErrors.
HostFile read_on_host(const std::string& path, const ReadOptions& options);

/// The same for one run of rows of a file that hdf5::can_read_in_parts.
HostFile read_part_on_host(const std::string& path, const ReadOptions& options, int part,
                           int parts);

template <class Exec>
GraphFile<typename Exec::memory_space> load_into(const Exec& exec, HostFile host,
                                                 const ReadOptions& options);

}  // namespace hopfuse::detail
