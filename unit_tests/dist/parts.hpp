#pragma once
// Every rank makes the same whole problem, and takes its part. The tests use CHECK, since a rank
// that left one early would keep the others waiting.

#include "hopfuse/dist.hpp"
#include "support/backends.hpp"
#include "support/matrices.hpp"

namespace support {

inline hopfuse::dist::Communicator world() { return hopfuse::dist::Communicator(MPI_COMM_WORLD); }

struct Part {
  std::int64_t first;
  std::int64_t end;

  template <class T>
  std::vector<T> of(const std::vector<T>& all) const {
    return all.empty() ? all : std::vector<T>(all.begin() + first, all.begin() + end);
  }

  reference::Matrix of(const reference::Matrix& all) const {
    reference::Matrix rows(end - first, all.columns);
    rows.values = Part{first * all.columns, end * all.columns}.of(all.values);
    return rows;
  }

  reference::Graph of(const reference::Graph& all) const {
    const Part edges{all.offsets[first], all.offsets[end]};
    reference::Graph rows{Part{first, end + 1}.of(all.offsets), edges.of(all.neighbors),
                          edges.of(all.weights), edges.of(all.times)};
    for (std::int64_t& offset : rows.offsets) offset -= edges.first;
    return rows;
  }
};

/// The parts are uneven, and often empty.
inline Part random_part(Random& random, const hopfuse::Ranks& ranks, std::int64_t items) {
  const auto count = static_cast<int>(items);
  std::vector<int> cuts{0, count};
  for (int r = 1; r < ranks.size(); ++r) {
    cuts.push_back(below(random, 6) == 0 ? cuts[below(random, r + 1)] : below(random, count + 1));
  }
  std::sort(cuts.begin(), cuts.end());
  return {cuts[ranks.rank()], cuts[ranks.rank() + 1]};
}

inline Part even_part(const hopfuse::Ranks& ranks, std::int64_t items) {
  return {items * ranks.rank() / ranks.size(), items * (ranks.rank() + 1) / ranks.size()};
}

template <class Exec>
hopfuse::Graph<typename Exec::memory_space> upload_rows(const reference::Graph& rows, int sources) {
  return {Exec(), upload<Exec>(rows.offsets), upload<Exec>(rows.neighbors), sources};
}

}  // namespace support
