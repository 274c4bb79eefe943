// The oracle's sparse products.

#include <cmath>

#include "support/reference.hpp"

namespace reference {
namespace {

struct Entry {
  std::int32_t column;
  double value;
};
using Rows = std::vector<std::vector<Entry>>;

Rows rows_of(const Graph& graph) {
  Rows rows(graph.nodes());
  for (std::int32_t v = 0; v < graph.nodes(); ++v) {
    for (std::int64_t e = graph.offsets[v]; e < graph.offsets[v + 1]; ++e) {
      rows[v].push_back({graph.neighbors[e], graph.weights.empty() ? 1 : graph.weights[e]});
    }
  }
  return rows;
}

Graph graph_of(const Rows& rows) {
  Graph graph;
  for (const auto& row : rows) {
    for (const Entry& entry : row) {
      graph.neighbors.push_back(entry.column);
      graph.weights.push_back(entry.value);
    }
    graph.offsets.push_back(static_cast<std::int64_t>(graph.neighbors.size()));
  }
  return graph;
}

}  // namespace

Graph normalize(const Graph& graph, Norm norm) {
  Rows rows = rows_of(graph);
  std::vector<double> sums(rows.size());
  for (std::int32_t v = 0; norm == Norm::gcn && v < graph.nodes(); ++v) {
    bool has_loop = false;
    for (const Entry& entry : rows[v]) has_loop = has_loop || entry.column == v;
    if (!has_loop) rows[v].push_back({v, 1});
    for (const Entry& entry : rows[v]) sums[v] += entry.value;
  }
  for (std::size_t v = 0; v < rows.size(); ++v) {
    for (Entry& entry : rows[v]) {
      if (norm == Norm::mean) entry.value /= static_cast<double>(rows[v].size());
      if (norm == Norm::gcn) entry.value /= std::sqrt(sums[v] * sums[entry.column]);
    }
  }
  return graph_of(rows);
}

Graph transpose(const Graph& matrix, std::int32_t columns) {
  Rows turned(columns);
  const Rows rows = rows_of(matrix);
  for (std::int32_t v = 0; v < matrix.nodes(); ++v) {
    for (const Entry& entry : rows[v]) turned[entry.column].push_back({v, entry.value});
  }
  return graph_of(turned);
}

Matrix multiply(const Graph& matrix, const Matrix& x, bool take_max) {
  Matrix y(matrix.nodes(), x.columns);
  for (std::int32_t v = 0; v < matrix.nodes(); ++v) {
    for (std::int64_t e = matrix.offsets[v]; e < matrix.offsets[v + 1]; ++e) {
      const double value = matrix.weights.empty() ? 1 : matrix.weights[e];
      for (std::int64_t c = 0; c < x.columns; ++c) {
        const double term = value * x(matrix.neighbors[e], c);
        double& entry = y(v, c);
        if (!take_max) {
          entry += term;
        } else if (e == matrix.offsets[v] || term > entry || std::isnan(term)) {
          entry = term;
        }
      }
    }
  }
  return y;
}

}  // namespace reference
