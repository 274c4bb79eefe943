#pragma once
// The oracle: the operations as the manual defines them, sequential, recursive and in double. It
// shares no code with the library.

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

namespace reference {

struct Graph {
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> neighbors;
  std::vector<double> weights = {};
  std::vector<std::int64_t> times = {};

  std::int32_t nodes() const { return static_cast<std::int32_t>(offsets.size() - 1); }
};

Graph graph_of_rows(const std::vector<std::vector<std::int32_t>>& rows);

struct Matrix {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<double> values;

  Matrix() = default;
  Matrix(std::int64_t row_count, std::int64_t column_count, double value = 0)
      : rows(row_count), columns(column_count), values(row_count * column_count, value) {}

  double& operator()(std::int64_t i, std::int64_t j) { return values[i * columns + j]; }
  double operator()(std::int64_t i, std::int64_t j) const { return values[i * columns + j]; }
};

/// The largest |a - b| / (1 + |b|). Infinite if the shapes, or the places of NaNs, differ.
double distance(const Matrix& a, const Matrix& b);

enum class Reduce { mean, sum, max };

enum class Order { before, at_or_before, after, at_or_after };

struct Selection {
  std::vector<int> fanouts;
  std::uint64_t seed = 0;
  bool replace = false;
  bool weighted = false;
  std::optional<std::pair<std::int64_t, std::int64_t>> window = std::nullopt;
  std::vector<std::int64_t> root_times = {};
  std::optional<Order> order = std::nullopt;
  bool from_root = false;
  bool latest = false;

  bool by_time() const { return window || !root_times.empty() || order || latest; }
};

/// A node, and its time if it has one.
using Vertex = std::pair<std::int32_t, std::optional<std::int64_t>>;

struct Block {
  std::vector<std::int32_t> indptr{0};
  std::vector<std::int32_t> indices;
  std::vector<std::int64_t> edges;
  std::vector<std::int32_t> nodes;
  std::vector<std::int64_t> node_times;

  bool operator==(const Block& other) const {
    return std::tie(indptr, indices, edges, nodes, node_times) ==
           std::tie(other.indptr, other.indices, other.edges, other.nodes, other.node_times);
  }
};

struct Tree {
  std::int32_t node;
  std::vector<Tree> children;
  /// The position of the edge that led here.
  std::int64_t edge = -1;
};
using Forest = std::vector<Tree>;
/// For each hop, the ids of all roots, padded with -1.
using Padded = std::vector<std::vector<std::int32_t>>;
using PaddedEdges = std::vector<std::vector<std::int64_t>>;

Forest sample(const Graph& graph, const std::vector<std::int32_t>& roots,
              const Selection& selection);
std::vector<Block> sample_blocks(const Graph& graph, const std::vector<std::int32_t>& roots,
                                 const Selection& selection);
PaddedEdges pad_edges(const Forest& forest, const std::vector<int>& fanouts);
Padded pad(const Forest& forest, const std::vector<int>& fanouts);
Forest unpad(const Padded& padded, std::size_t roots, const std::vector<int>& fanouts);

/// Reduces the features of the nodes that lie `depth` hops from each root.
Matrix aggregate(const Forest& forest, int depth, Reduce reduce, const Matrix& x);
void add_gradient(const Forest& forest, int depth, Reduce reduce, const Matrix& x,
                  const Matrix& grad_out, Matrix& grad_x);

enum class Norm { none, mean, gcn };

/// A matrix is a graph with its weights, or with 1 for each edge if it has none.
Graph normalize(const Graph& graph, Norm norm);
Graph transpose(const Graph& matrix, std::int32_t columns);
Matrix multiply(const Graph& matrix, const Matrix& x, bool take_max);

}  // namespace reference
