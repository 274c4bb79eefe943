#pragma once

#include <memory>

#include "hopfuse/io/raw_graph.hpp"

namespace hopfuse::detail {

/// Numbers with one row for each node, which are read block by block, and only if they are wanted.
class NodeTable {
 public:
  /// Where it is, for messages.
  std::string name;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  /// Whether float would lose digits that the file's type has.
  bool needs_double = false;
  /// Blocks are best read in multiples of this.
  std::int64_t chunk_rows = 1;

  NodeTable() = default;
  NodeTable(const NodeTable&) = delete;
  NodeTable& operator=(const NodeTable&) = delete;
  virtual ~NodeTable() = default;

  /// Fills a contiguous block with the rows from `first` on.
  virtual void read(std::int64_t first, const MatrixRef<float>& block) const = 0;
  virtual void read(std::int64_t first, const MatrixRef<double>& block) const = 0;
};

/// For a Table that has read_as(first, block) for both types.
template <class Table>
class TableReadAs : public NodeTable {
 public:
  void read(std::int64_t first, const MatrixRef<float>& block) const final {
    static_cast<const Table&>(*this).read_as(first, block);
  }
  void read(std::int64_t first, const MatrixRef<double>& block) const final {
    static_cast<const Table&>(*this).read_as(first, block);
  }
};

using NodeTablePtr = std::unique_ptr<NodeTable>;

/// The dense rows of a sparse matrix. Entries at one place add up, and a pattern's entries are 1.
NodeTablePtr sparse_table(const std::string& name, RawGraph matrix);

/// `values` is row-major.
NodeTablePtr dense_table(const std::string& name, std::int64_t rows, std::int64_t columns,
                         std::vector<double> values);

/// Class numbers for class names, in the names' sorted order. An empty name is unlabelled.
NodeTablePtr class_table(const std::string& name, const std::vector<std::string>& classes);

/// What lies beside a graph in its file, or was named for it.
struct NodeTables {
  NodeTablePtr features;
  NodeTablePtr labels;
  std::array<NodeTablePtr, 3> masks;
};

}  // namespace hopfuse::detail
