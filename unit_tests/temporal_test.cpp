#include "support/backends.hpp"
#include "support/problem.hpp"
#include "support/transfer.hpp"

using reference::Order;
using namespace support;
using Ids = std::vector<std::int32_t>;
using Times = std::vector<std::int64_t>;

namespace {

/// Node 0 has an edge from itself at each of the times.
Problem timed_row(const Times& times, int fanout) {
  auto graph = reference::graph_of_rows({Ids(times.size(), 0)});
  graph.times = times;
  return {graph, reference::Matrix(1, 1, 1), {0}, {fanout}};
}

}  // namespace

BACKEND_TEST("each order admits its edges, at both ends of the range of times", "[temporal]") {
  USING_EXEC;
  Problem problem = timed_row({7, INT64_MAX, INT64_MIN}, 3);
  const auto edges = [&](Order order, std::int64_t time) {
    problem.order = order;
    problem.root_times = {time};
    return run_sample<Exec>(problem).edges[0];
  };
  CHECK(edges(Order::before, 7) == Times{2, -1, -1});
  CHECK(edges(Order::at_or_before, 7) == Times{2, 0, -1});
  CHECK(edges(Order::after, 7) == Times{1, -1, -1});
  CHECK(edges(Order::at_or_after, 7) == Times{0, 1, -1});
  CHECK(edges(Order::before, INT64_MIN) == Times{-1, -1, -1});
  CHECK(edges(Order::at_or_before, INT64_MIN) == Times{2, -1, -1});
  CHECK(edges(Order::at_or_before, INT64_MAX) == Times{2, 0, 1});
  CHECK(edges(Order::after, INT64_MAX) == Times{-1, -1, -1});
  CHECK(edges(Order::at_or_after, INT64_MAX) == Times{1, -1, -1});
}

BACKEND_TEST("a root does not see a later edge", "[temporal]") {
  USING_EXEC;
  Problem problem = timed_row({2}, 1);
  problem.root_times = {1};
  CHECK(run_sample<Exec>(problem).nodes[0] == Ids{-1});
  CHECK(run_forward<Exec>(problem).out.values == std::vector<double>{0});
}

BACKEND_TEST("latest takes the newest that qualify, and a tie goes to the later edge",
             "[temporal]") {
  USING_EXEC;
  Problem problem = timed_row({3, 1, 2}, 2);
  problem.latest = true;
  problem.root_times = {3};
  CHECK(run_sample<Exec>(problem).times[0] == Times{1, 2});
  problem.graph = timed_row({1, 2, 1, 1, 0}, 2).graph;
  CHECK(run_sample<Exec>(problem).edges[0] == Times{3, 1});
}

BACKEND_TEST("the next hop compares with the edge's time or the root's", "[temporal]") {
  USING_EXEC;
  auto graph = reference::graph_of_rows({{1}, {2}, {}});
  graph.times = {3, 8};
  Problem problem(graph, reference::Matrix(3, 0), {0}, {1, 1});
  problem.root_times = {10};
  CHECK(run_sample<Exec>(problem).nodes[1] == Ids{-1});
  problem.from_root = true;
  CHECK(run_sample<Exec>(problem).nodes[1] == Ids{2});

  problem.from_root = false;
  problem.root_times.clear();
  problem.window = {0, 10};
  CHECK(run_sample<Exec>(problem).nodes[1] == Ids{2});
  problem.order = Order::before;
  CHECK(run_sample<Exec>(problem).nodes == reference::Padded{{1}, {-1}});
}

BACKEND_TEST("a window in a View moves in any direction and keeps no state", "[temporal]") {
  USING_EXEC;
  const Exec exec;
  Random random(2);
  Problem problem(random_graph(random, 60, 20, 0.1), {}, first_nodes(60), {4, 3});
  add_edge_data(random, problem.graph);
  const auto graph = upload_indexed<Exec>(problem.graph);
  const auto roots = upload<Exec>(problem.roots);
  const auto samples = hopfuse::make_samples(exec, 60, problem.fanouts);
  const auto window = upload<Exec>(Times{0, 0});
  hopfuse::Selection selection{problem.fanouts, 0};
  selection.time.window = window;
  for (const Times& ends :
       std::vector<Times>{{-9, 5}, {0, 14}, {-15, 0}, {-5, -3}, {2, 2}, {-9, 5}}) {
    upload_to<Exec>(window.data(), ends);
    sample(exec, graph, roots, samples, selection);
    problem.window = {ends[0], ends[1]};
    CHECK(download<Exec>(samples, 2) == pad(problem.forest(), problem.fanouts));
  }
  upload_to<Exec>(window.data(), Times{5, 4});
  CHECK_ERROR((sample(exec, graph, roots, samples, selection), hopfuse::check(exec)),
              "after its end");
}

BACKEND_TEST("trees with times that are too large to pad go in batches of roots", "[temporal]") {
  USING_EXEC;
  Random random(3);
  std::vector<Ids> rows(40);
  for (Ids& row : rows) row = random_roots(random, 6, 39);
  rows[39] = random_roots(random, 5000, 39);
  auto graph = reference::graph_of_rows(rows);
  add_edge_data(random, graph);
  for (const std::vector<int>& fanouts : {std::vector{-1, -1}, {4096, 4096}, {-1, 3, 2}}) {
    Problem problem(graph, random_matrix(random, 40, 5), first_nodes(40), fanouts);
    problem.root_times.assign(40, 10);
    problem.budget = 3'000'000;
    problem.storage = Storage::float64;
    CHECK(distance(run_forward<Exec>(problem).out, problem.expected()) <= problem.tolerance());
    const reference::Matrix grad_out = random_matrix(random, 40, 5);
    const reference::Matrix zeros(40, 5);
    reference::Matrix expected = zeros;
    add_gradient(problem.forest(), problem.hops(), reference::Reduce::mean, problem.x, grad_out,
                 expected);
    CHECK(distance(run_backward<Exec>(problem, grad_out, zeros), expected) <= problem.tolerance());
    problem.roots[33] = 40;
    CHECK_ERROR(run_forward<Exec>(problem), "roots[33] is 40");
  }
}

BACKEND_TEST("time options that cannot apply are refused by name", "[temporal]") {
  USING_EXEC;
  CHECK_ERROR(hopfuse::Window(5, 4), "the window starts at 5, after its end at 4");
  CHECK_ERROR(hopfuse::Window(upload<Exec>(Times{1})), "a start and an end, but this has 1");
  const auto refused = [](const auto& change) {
    Problem problem = timed_row({1, 2}, 1);
    change(problem);
    return message_of<hopfuse::Error>([&] { run_sample<Exec>(problem); });
  };
  CHECK_CONTAINS(refused([](Problem& p) { p.latest = p.replace = true; }),
                 "cannot go with replace");
  CHECK_CONTAINS(refused([](Problem& p) { p.latest = p.weighted = true; }),
                 "cannot go with weighted");
  CHECK_CONTAINS(refused([](Problem& p) { p.from_root = true; }), "time.roots is not set");
  CHECK_CONTAINS(refused([](Problem& p) { p.root_times = {1, 2}; }), "time.roots has 2 times");
  CHECK_CONTAINS(refused([](Problem& p) {
                   p.window = {0, 1}, p.graph.times.clear();
                 }),
                 "time.window is set, but the graph has no index of times");
}
