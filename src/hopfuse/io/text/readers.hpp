#pragma once

#include "hopfuse/io/node_table.hpp"
#include "hopfuse/io/text/text_file.hpp"

namespace hopfuse::detail {

bool is_matrix_market(const TextFile& file);
RawGraph read_matrix_market(TextFile& file, const Parts& parts);

RawGraph read_edge_list(TextFile& file, const ReadOptions& options);

/// Features or labels. A column of ids puts each row at its node, and may add nodes to
/// `graph`.
NodeTablePtr read_text_table(TextFile& file, const std::string& name, bool holds_labels,
                             RawGraph& graph);

}  // namespace hopfuse::detail
