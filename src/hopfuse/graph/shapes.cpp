#include <cmath>

#include "hopfuse/graph/generate.hpp"

namespace hopfuse {

const std::vector<GraphShape>& known_shapes() {
  static const std::vector<GraphShape> shapes{
      {"arxiv", 169'343, 13.7, 1.3, 13'161, 128, 40, 1'000, 0.65, 0},
      {"reddit", 232'965, 492, 1.15, 21'657, 602, 41, 5'700, 0.76, 0},
      {"products", 2'449'029, 50.5, 1.15, 17'481, 100, 47, 2'000, 0.81, 0},
      {"retail", 10'000'000, 30, 1.3, 200'000, 0, 0, 1, 0, 730},
      {"wikikg2", 2'500'604, 13, 1.3, 200'000, 256, 0, 1, 0, 0},
  };
  return shapes;
}

GraphShape shape_like(const std::string& name, double scale) {
  std::string names;
  for (GraphShape shape : known_shapes()) {
    names += (names.empty() ? "" : ", ") + shape.name;
    if (shape.name != name) continue;
    const double nodes = std::round(static_cast<double>(shape.nodes) * scale);
    detail::require(nodes >= 1 && nodes <= max_nodes, "a scale of ", scale, " gives ", name, " ",
                    nodes, " nodes, but a graph has 1 to ", max_nodes);
    shape.nodes = static_cast<std::int64_t>(nodes);
    // Parallel edges let a tiny graph keep the mean degree, but its hub shrinks with it.
    const double hub = std::fmax(nodes - 1, 2 * shape.mean_degree);
    shape.max_degree = static_cast<NodeId>(std::fmin(shape.max_degree, hub));
    return shape;
  }
  detail::fail("there is no shape '", name, "'; the shapes are ", names);
}

}  // namespace hopfuse
