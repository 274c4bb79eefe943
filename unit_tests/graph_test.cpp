#include <algorithm>
#include <cmath>

#include "support/backends.hpp"
#include "support/problem.hpp"
#include "support/transfer.hpp"

using namespace support;
using Ids = std::vector<std::int32_t>;

namespace {

template <class Exec, class Offset = std::int64_t>
void construct(const std::vector<Offset>& offsets, const Ids& neighbors) {
  const hopfuse::Graph<typename Exec::memory_space> graph(Exec(), upload<Exec>(offsets),
                                                          upload<Exec>(neighbors));
}

/// The members that hopfuse reads from a KokkosSparse::CrsMatrix.
template <class Exec>
struct CrsMatrixLike {
  struct {
    Vector<const std::size_t, Exec> row_map;
    Vector<int, Exec> entries;
  } graph;
  int columns;
  int numCols() const { return columns; }  // NOLINT(readability-identifier-naming)
};

}  // namespace

BACKEND_TEST("a graph shares its arrays and knows its degrees", "[graph]") {
  USING_EXEC;
  const auto neighbors = upload<Exec>(Ids{1, 2, 2, 0});
  const hopfuse::Graph<typename Exec::memory_space> graph(Exec(), upload<Exec>(Ids{0, 3, 3, 4}),
                                                          neighbors);
  CHECK(graph.csr().neighbors == neighbors.data());
  CHECK(graph.num_nodes() == 3);
  CHECK(graph.num_edges() == 4);
  CHECK(graph.degrees().max_degree == 3);
  CHECK(graph.degrees().empty_rows == 1);
  CHECK_NOTHROW(construct<Exec>({}, {}));
  CHECK_NOTHROW(construct<Exec>({0}, {}));
}

BACKEND_TEST("bad arrays are refused with the place and the value", "[graph]") {
  USING_EXEC;
  CHECK_ERROR(construct<Exec>({1, 2}, {0, 0}), "offsets[0] is 1, but it must be 0");
  CHECK_ERROR(construct<Exec>({0, 2, 1, 2}, {0, 0}), "offsets[2] is 1, which falls below the 2");
  CHECK_ERROR(construct<Exec>({0, 9, 2}, {0, 0}), "offsets[1] is 9, but there are 2 neighbors");
  CHECK_ERROR(construct<Exec>({0, 1}, {0, 0}), "offsets[1] is 1, but there are 2 neighbors");
  CHECK_ERROR(construct<Exec>(Ids{0, -5, 2}, {0, 0}), "offsets[1] is -5");
  CHECK_ERROR(construct<Exec>({}, {0}), "offsets is empty");
  CHECK_ERROR(construct<Exec>({0, 1, 2}, {0, 2}), "neighbors[1] is 2, but the graph has 2 nodes");
  CHECK_ERROR(construct<Exec>({0, 1, 2}, {-1, 7}), "neighbors[0] is -1");
}

BACKEND_TEST("a rectangular matrix is a graph for one hop", "[graph]") {
  USING_EXEC;
  const Exec exec;
  const CrsMatrixLike<Exec> matrix{
      {upload<Exec>(std::vector<std::size_t>{0, 2}), upload<Exec>(Ids{0, 2})}, 3};
  const hopfuse::Graph<typename Exec::memory_space> graph(exec, matrix);
  const auto values = upload<Exec>(std::vector<float>{1, 10, 100});
  const Kokkos::View<const float**, typename Exec::memory_space> x(values.data(), 3, 1);
  const auto out = hopfuse::make_features<float>(exec, "out", 1, 1);
  const auto roots = upload<Exec>(Ids{0});
  hopfuse::sample_aggregate(exec, graph, x, roots, out, {{2}, 0});
  CHECK(download_matrix<Exec>(out)(0, 0) == 50.5);
  CHECK_ERROR(hopfuse::sample_aggregate(exec, graph, x, roots, out, {{2, 2}, 0}),
              "2 hops need a square one");
}

BACKEND_TEST("building from edges keeps each row in the input's order", "[graph]") {
  USING_EXEC;
  Random random(7);
  for (const auto& size : {std::pair{1, 0}, {1, 5}, {9, 4}, {300, 50'000}, {70'001, 90'000}}) {
    const int nodes = size.first;
    const Ids sources = random_roots(random, size.second, nodes);
    Ids targets = random_roots(random, size.second, nodes);
    for (std::size_t e = 0; e < targets.size(); e += 3) targets[e] = nodes / 2;
    std::vector<Ids> rows(nodes);
    std::vector<Ids> positions(nodes);
    for (int e = 0; e < size.second; ++e) {
      rows[targets[e]].push_back(sources[e]);
      positions[targets[e]].push_back(e);
    }
    const reference::Graph expected = reference::graph_of_rows(rows);
    const auto edge_ids = upload<Exec>(std::vector<std::int64_t>(sources.size()));
    const Vector<std::int64_t, Exec> no_ids;
    for (const auto& wanted : {edge_ids, no_ids}) {
      const auto built = download<Exec>(hopfuse::graph_from_edges(
          Exec(), upload<Exec>(sources), upload<Exec>(targets), nodes, wanted));
      CHECK((built.offsets == expected.offsets));
      CHECK((built.neighbors == expected.neighbors));
    }
    const auto ids = download<Exec>(edge_ids.data(), edge_ids.size());
    CHECK((Ids(ids.begin(), ids.end()) == reference::graph_of_rows(positions).neighbors));
  }
}

BACKEND_TEST("bad edges are refused with the place and the value", "[graph]") {
  USING_EXEC;
  const auto build = [](const Ids& sources, const Ids& targets, std::int64_t nodes) {
    hopfuse::graph_from_edges(Exec(), upload<Exec>(sources), upload<Exec>(targets), nodes);
  };
  CHECK_ERROR(build({0, 5}, {0, 1}, 3), "sources[1] is 5, but the graph has 3 nodes");
  CHECK_ERROR(build({0, 1}, {-2, 1}, 3), "targets[0] is -2");
  CHECK_ERROR(build({0}, {0, 1}, 3), "1 sources but 2 targets");
  CHECK_ERROR(build({0}, {0}, std::int64_t{1} << 31), "not 2147483648");
}

BACKEND_TEST("a generated graph has its shape's figures", "[graph]") {
  USING_EXEC;
  const hopfuse::GraphShape shape = hopfuse::shape_like("arxiv", 0.2);
  hopfuse::GenerateOptions options;
  options.shuffle_ids = false;
  const auto data = hopfuse::generate(Exec(), shape, options);
  const reference::Graph graph = download<Exec>(data.graph);
  const auto edges = static_cast<double>(graph.neighbors.size());
  CHECK(graph.nodes() == 33'869);
  CHECK(std::abs(edges / graph.nodes() - 13.7) < 0.02);
  CHECK(data.graph.degrees().max_degree == 13'161);
  CHECK(data.graph.degrees().empty_rows == 0);
  double inside = 0;
  bool rows_sorted = true;
  for (int v = 0; v < graph.nodes(); ++v) {
    const auto begin = graph.neighbors.begin() + graph.offsets[v];
    const auto end = graph.neighbors.begin() + graph.offsets[v + 1];
    rows_sorted = rows_sorted && std::is_sorted(begin, end);
    inside +=
        static_cast<double>(std::count_if(begin, end, [&](int u) { return u / 1000 == v / 1000; }));
  }
  CHECK(rows_sorted);
  CHECK(std::abs(inside / edges - (0.65 + 0.35 / 34)) < 0.01);
  CHECK(download<Exec>(data.labels.data(), data.labels.size())[5500] == 5);

  const auto shuffled = hopfuse::generate(Exec(), shape);
  CHECK(shuffled.graph.degrees().sum_of_squares == data.graph.degrees().sum_of_squares);
  const auto on_host = hopfuse::generate(Kokkos::DefaultHostExecutionSpace(), shape);
  CHECK((download<Exec>(shuffled.graph).neighbors ==
         download<Kokkos::DefaultHostExecutionSpace>(on_host.graph).neighbors));
  CHECK((download<Exec>(shuffled.graph).neighbors != graph.neighbors));
}

TEST_CASE("unknown shapes and absurd scales are refused", "[graph]") {
  CHECK_ERROR(hopfuse::shape_like("cora"), "the shapes are arxiv, reddit");
  CHECK_ERROR(hopfuse::shape_like("arxiv", 0), "a scale of 0");
  CHECK_ERROR(hopfuse::shape_like("arxiv", NAN), "a scale of nan");
  CHECK_ERROR(
      hopfuse::generate(Kokkos::DefaultHostExecutionSpace(), hopfuse::shape_like("reddit", 9000)),
      "not enough memory");
}
