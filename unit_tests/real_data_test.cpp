// Public data sets, which are not part of the project: these tests are skipped without them.

#include "support/backends.hpp"
#include "support/files.hpp"
#include "support/problem.hpp"
#include "support/transfer.hpp"

using namespace support;

TEST_CASE("public files have their published sizes", "[data]") {
  struct Known {
    const char* name;
    std::vector<std::string> columns;
    int nodes;
    int edges;
    int undirected_max_degree;
  };
  for (const Known& known : std::vector<Known>{
           {"nodes/cora.h5", {}, 2708, 10'556, 168},
           {"nodes/amazon_photo.h5", {}, 7650, 238'162, 1434},
           {"plain/wiki-Vote.txt", {}, 8298, 103'689, 1065},
           {"plain/dblp.mtx.gz", {}, 326'186, 1'615'400, 238},
           {"plain/3elt.mtx", {}, 4720, 27'444, 9},
           {"layouts/pbmc68k_reduced.h5ad", {}, 700, 9992, 47},
           {"temporal/soc-sign-bitcoinotc.csv.gz", {"source", "target", "-"}, 6006, 35'592, 795}}) {
    const auto path = shared_data(known.name);
    if (!path) continue;
    INFO(known.name);
    hopfuse::ReadOptions options;
    options.columns = known.columns;
    const HostFile file = read(*path, options);
    CHECK(file.graph.num_nodes() == known.nodes);
    CHECK(file.graph.num_edges() == known.edges);
    options.undirected = true;
    const HostFile undirected = read(*path, options);
    CHECK(undirected.graph.degrees().max_degree == known.undirected_max_degree);
    CHECK(hopfuse::is_symmetric(Kokkos::DefaultHostExecutionSpace(), undirected.graph));
  }
}

BACKEND_TEST("the two-hop mean of Cora matches the oracle", "[data]") {
  USING_EXEC;
  const auto path = shared_data("nodes/cora.h5");
  if (!path) return;
  const Exec exec;
  const auto file = hopfuse::read_graph(exec, *path);
  const auto x = std::get<1>(file.x);
  const Problem problem(download<Exec>(file.graph), download_matrix<Exec>(x), first_nodes(2708),
                        {15, 10});
  const auto out = hopfuse::make_features<float>(exec, "out", 2708, 1433);
  const auto roots = upload<Exec>(problem.roots);
  hopfuse::sample_aggregate(exec, file.graph, x, roots, out, problem.options());
  CHECK(distance(download_matrix<Exec>(out), problem.expected()) <= problem.tolerance());
}

BACKEND_TEST("blocks of real temporal graphs match the oracle", "[data]") {
  USING_EXEC;
  for (const auto& [name, columns] : std::vector<std::pair<std::string, std::vector<std::string>>>{
           {"temporal/CollegeMsg.txt", {"source", "target", "time"}},
           {"temporal/soc-sign-bitcoinotc.csv.gz", {"source", "target", "-", "time"}}}) {
    const auto path = shared_data(name);
    if (!path) continue;
    hopfuse::ReadOptions options;
    options.columns = columns;
    const HostFile file = read(*path, options);
    Problem problem(reference::graph_of_rows(rows_of(file)), {}, first_nodes(500), {10, 10});
    std::vector<std::int64_t> times = problem.graph.times = values_of(file.times);
    std::sort(times.begin(), times.end());
    problem.window = {times[times.size() / 4], times[times.size() * 3 / 4]};
    problem.root_times.assign(500, times[times.size() * 2 / 3]);
    const auto blocks = run_blocks<Exec>(problem, false);
    CHECK(blocks == reference::sample_blocks(problem.graph, problem.roots, problem));
    CHECK(blocks[1].indices.size() > 1000);
  }
}
