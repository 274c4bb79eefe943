#include "matrices.hpp"

#include <filesystem>
#include <numeric>
#include <random>
#include <sstream>

#include "hopfuse/io.hpp"

namespace bench {
namespace {

using hopfuse::NodeId;

struct EdgeList {
  std::vector<NodeId> sources;
  std::vector<NodeId> targets;

  void add(NodeId source, NodeId target) {
    sources.push_back(source);
    targets.push_back(target);
  }
  hopfuse::Graph<Space> graph(NodeId nodes) const {
    return hopfuse::graph_from_edges(Exec(), support::upload<Exec>(sources),
                                     support::upload<Exec>(targets), nodes);
  }
};

/// A 27-point stencil on a cube of a million nodes.
hopfuse::Graph<Space> mesh(bool shuffled) {
  constexpr int side = 100;
  constexpr NodeId nodes = side * side * side;
  std::vector<NodeId> ids(nodes);
  std::iota(ids.begin(), ids.end(), 0);
  if (shuffled) std::shuffle(ids.begin(), ids.end(), std::mt19937_64(1));
  EdgeList edges;
  for (NodeId v = 0; v < nodes; ++v) {
    for (int point = 0; point < 27; ++point) {
      const int x = v % side + point % 3 - 1;
      const int y = v / side % side + point / 3 % 3 - 1;
      const int z = v / side / side + point / 9 - 1;
      if (std::min({x, y, z}) < 0 || std::max({x, y, z}) >= side) continue;
      edges.add(ids[(z * side + y) * side + x], ids[v]);
    }
  }
  return edges.graph(nodes);
}

hopfuse::Graph<Space> star() {
  constexpr NodeId nodes = 10'000'001;
  EdgeList edges;
  for (NodeId leaf = 1; leaf < nodes; ++leaf) {
    edges.add(leaf, 0);
    edges.add(0, leaf);
  }
  return edges.graph(nodes);
}

/// One row in `every` has 20 edges, from such rows.
hopfuse::Graph<Space> uniform(NodeId nodes, NodeId every) {
  std::mt19937_64 random(every);
  EdgeList edges;
  for (NodeId v = 0; v < nodes; v += every) {
    for (int j = 0; j < 20; ++j)
      edges.add(static_cast<NodeId>(random() % (nodes / every)) * every, v);
  }
  return edges.graph(nodes);
}

hopfuse::Graph<Space> read_pattern(const std::string& path) {
  hopfuse::ReadOptions options;
  options.parts = {false, false, false, false, false};
  try {
    return hopfuse::read_graph(Exec(), path, options).graph;
  } catch (const hopfuse::Error&) {
    // An edge list whose further columns have no names.
    options.columns = {"source", "target", "-"};
    return hopfuse::read_graph(Exec(), path, options).graph;
  }
}

std::optional<Loaded> last_graph;

}  // namespace

Loaded& load(const NamedMatrix& matrix) {
  if (!last_graph || last_graph->name != matrix.name) {
    Workload::release();
    last_graph.reset();
    const hopfuse::Graph<Space> graph = matrix.make();
    last_graph = {matrix.name, graph, support::download<Exec>(graph), {}};
  }
  return *last_graph;
}

void release_loaded() { last_graph.reset(); }

reference::Graph first_rows(const reference::Graph& graph, int count) {
  const auto ends = graph.offsets.begin() + std::min(graph.nodes(), count) + 1;
  return {{graph.offsets.begin(), ends},
          {graph.neighbors.begin(), graph.neighbors.begin() + ends[-1]}};
}

NamedMatrix shaped_like(const std::string& shape, bool shuffled) {
  return {shape + (shuffled ? "/shuffled" : "/clustered"), [=] {
            hopfuse::GraphShape pattern = hopfuse::shape_like(shape);
            pattern.feature_width = pattern.classes = 0;
            return hopfuse::generate(Exec(), pattern, {shuffled, 0, nullptr}).graph;
          }};
}

std::vector<NamedMatrix> other_matrices() {
  std::vector<NamedMatrix> matrices{{"mesh/natural", [] { return mesh(false); }},
                                    {"mesh/shuffled", [] { return mesh(true); }},
                                    {"star/natural", star},
                                    {"uniform/full", [] { return uniform(2'000'000, 1); }},
                                    {"uniform/sparse", [] { return uniform(5'000'000, 20); }}};
  const char* const listed = std::getenv("HOPFUSE_BENCH_GRAPHS");
  std::istringstream paths(listed != nullptr ? listed : "");
  for (std::string path; std::getline(paths, path, ':');) {
    matrices.push_back({"file/" + std::filesystem::path(path).filename().string(),
                        [path] { return read_pattern(path); }});
  }
  return matrices;
}

NamedMatrix dense_matrix(int percent) {
  return {"dense/" + std::to_string(percent), [percent] {
            constexpr NodeId nodes = 4096;
            std::mt19937_64 random(percent);
            EdgeList edges;
            for (NodeId place = 0; place < nodes * nodes; ++place) {
              if (static_cast<int>(random() % 100) < percent)
                edges.add(place % nodes, place / nodes);
            }
            return edges.graph(nodes);
          }};
}

}  // namespace bench
