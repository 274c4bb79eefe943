#include "support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace reference {
namespace {

template <class T>
void pad_tree(const Tree& tree, std::size_t hop, const std::vector<int>& fanouts, T Tree::*field,
              std::vector<std::vector<T>>& padded) {
  if (hop == fanouts.size()) return;
  const Tree missing{-1, {}};
  for (std::size_t j = 0; j < static_cast<std::size_t>(fanouts[hop]); ++j) {
    const Tree& child = j < tree.children.size() ? tree.children[j] : missing;
    padded[hop].push_back(child.*field);
    pad_tree(child, hop + 1, fanouts, field, padded);
  }
}

template <class T>
auto pad_field(const Forest& forest, const std::vector<int>& fanouts, T Tree::*field) {
  std::vector<std::vector<T>> padded(fanouts.size());
  for (const Tree& tree : forest) pad_tree(tree, 0, fanouts, field, padded);
  return padded;
}

Forest unpad_children(const Padded& padded, std::size_t hop, std::size_t parent,
                      const std::vector<int>& fanouts) {
  Forest children;
  if (hop == fanouts.size()) return children;
  for (std::size_t i = parent * fanouts[hop]; i < (parent + 1) * fanouts[hop]; ++i) {
    if (padded[hop][i] == -1) continue;
    children.push_back({padded[hop][i], unpad_children(padded, hop + 1, i, fanouts)});
  }
  return children;
}

struct Column {
  const Matrix& x;
  std::int64_t index;
  Reduce reduce;

  struct Reduced {
    double value;
    int children;
    const Tree* winner;
  };

  std::optional<Reduced> of(const Tree& tree, int depth) const {
    if (depth == 0) return Reduced{x(tree.node, index), 0, nullptr};
    std::optional<Reduced> result;
    for (const Tree& child : tree.children) {
      const std::optional<Reduced> below = of(child, depth - 1);
      if (!below) continue;
      if (!result) {
        result = Reduced{below->value, 0, &child};
      } else if (reduce != Reduce::max) {
        result->value += below->value;
      } else if (below->value > result->value ||
                 (std::isnan(below->value) && !std::isnan(result->value))) {
        result = Reduced{below->value, result->children, &child};
      }
      ++result->children;
    }
    if (result && reduce == Reduce::mean) result->value /= result->children;
    return result;
  }

  void push(const Tree& tree, int depth, double gradient, Matrix& grad_x) const {
    if (depth == 0) {
      grad_x(tree.node, index) += gradient;
      return;
    }
    const std::optional<Reduced> reduced = of(tree, depth);
    if (!reduced) return;
    if (reduce == Reduce::max) return push(*reduced->winner, depth - 1, gradient, grad_x);
    const double share = reduce == Reduce::mean ? gradient / reduced->children : gradient;
    for (const Tree& child : tree.children) push(child, depth - 1, share, grad_x);
  }
};

}  // namespace

Graph graph_of_rows(const std::vector<std::vector<std::int32_t>>& rows) {
  Graph graph;
  for (const auto& row : rows) {
    graph.neighbors.insert(graph.neighbors.end(), row.begin(), row.end());
    graph.offsets.push_back(static_cast<std::int64_t>(graph.neighbors.size()));
  }
  return graph;
}

double distance(const Matrix& a, const Matrix& b) {
  if (a.rows != b.rows || a.columns != b.columns) return INFINITY;
  double largest = 0;
  for (std::size_t i = 0; i < a.values.size(); ++i) {
    const double p = a.values[i];
    const double q = b.values[i];
    if (p == q || (std::isnan(p) && std::isnan(q))) continue;
    if (!std::isfinite(p) || !std::isfinite(q)) return INFINITY;
    largest = std::max(largest, std::abs(p - q) / (1 + std::abs(q)));
  }
  return largest;
}

Padded pad(const Forest& forest, const std::vector<int>& fanouts) {
  return pad_field(forest, fanouts, &Tree::node);
}

PaddedEdges pad_edges(const Forest& forest, const std::vector<int>& fanouts) {
  return pad_field(forest, fanouts, &Tree::edge);
}

Forest unpad(const Padded& padded, std::size_t roots, const std::vector<int>& fanouts) {
  Forest forest;
  for (std::size_t i = 0; i < roots; ++i)
    forest.push_back({-1, unpad_children(padded, 0, i, fanouts)});
  return forest;
}

Matrix aggregate(const Forest& forest, int depth, Reduce reduce, const Matrix& x) {
  Matrix out(static_cast<std::int64_t>(forest.size()), x.columns);
  for (std::int64_t i = 0; i < out.rows; ++i) {
    for (std::int64_t c = 0; c < x.columns; ++c) {
      if (const auto reduced = Column{x, c, reduce}.of(forest[i], depth))
        out(i, c) = reduced->value;
    }
  }
  return out;
}

void add_gradient(const Forest& forest, int depth, Reduce reduce, const Matrix& x,
                  const Matrix& grad_out, Matrix& grad_x) {
  for (std::int64_t i = 0; i < grad_out.rows; ++i) {
    for (std::int64_t c = 0; c < x.columns; ++c) {
      Column{x, c, reduce}.push(forest[i], depth, grad_out(i, c), grad_x);
    }
  }
}

}  // namespace reference
