#pragma once
// The oracle: the operations as the manual defines them, sequential, recursive and in double. It
// shares no code with the library.

#include <cstdint>
#include <vector>

namespace reference {

struct Graph {
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> neighbors;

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

struct Selection {
  std::vector<int> fanouts;
  std::uint64_t seed = 0;
  bool replace = false;
};

struct Tree {
  std::int32_t node;
  std::vector<Tree> children;
};
using Forest = std::vector<Tree>;
/// For each hop, the ids of all roots, padded with -1.
using Padded = std::vector<std::vector<std::int32_t>>;

Forest sample(const Graph& graph, const std::vector<std::int32_t>& roots,
              const Selection& selection);
Padded pad(const Forest& forest, const std::vector<int>& fanouts);
Forest unpad(const Padded& padded, std::size_t roots, const std::vector<int>& fanouts);

/// Reduces the features of the nodes that lie `depth` hops from each root.
Matrix aggregate(const Forest& forest, int depth, Reduce reduce, const Matrix& x);
void add_gradient(const Forest& forest, int depth, Reduce reduce, const Matrix& x,
                  const Matrix& grad_out, Matrix& grad_x);

}  // namespace reference
