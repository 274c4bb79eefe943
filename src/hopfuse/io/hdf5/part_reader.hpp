#pragma once
// One of several runs of rows of a file in hopfuse's own format, without reading the others.

#include "hopfuse/io/hdf5/object.hpp"
#include "hopfuse/io/node_table.hpp"

namespace hopfuse::detail::hdf5 {

/// Whether it is laid out as hopfuse writes it, and the options leave it as it is. If it is
/// faulty, the reader of whole files is left to say how.
bool can_read_in_parts(const std::string& path, const ReadOptions& options);

/// The parts have equal numbers of edges and rows together.
RawGraph read_part(const Object& root, const ReadOptions& options, int part, int parts,
                   NodeTables& tables);

}  // namespace hopfuse::detail::hdf5
