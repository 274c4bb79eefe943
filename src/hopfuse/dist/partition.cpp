#include "hopfuse/dist/partition.hpp"

namespace hopfuse::detail {

Partition::Partition(const Ranks& all, const Csr& own_rows)
    : ranks(all), rows(all.starts(own_rows.rows)), sources(rows) {
  const std::vector<std::int64_t> columns = ranks.gather(own_rows.columns);
  for (int r = 0; r < ranks.size(); ++r) {
    require(columns[r] == columns[0], "the rows of rank ", r, " have ", columns[r],
            " sources, but those of rank 0 have ", columns[0],
            "; num_sources must be the whole graph's");
  }
  require(rows.back() <= max_nodes, "a graph has 0 to ", max_nodes, " nodes, not ", rows.back());
  if (rows.back() != own_rows.columns) {
    for (int r = 0; r <= ranks.size(); ++r) sources[r] = even_start(columns[0], r, ranks.size());
  }
  origin = {static_cast<NodeId>(rows[ranks.rank()]), ranks.starts(own_rows.edges)[ranks.rank()]};
}

}  // namespace hopfuse::detail
