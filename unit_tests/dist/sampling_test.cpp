#include "dist/parts.hpp"

using namespace support;
namespace dist = hopfuse::dist;
using Ids = std::vector<std::int32_t>;

namespace {

/// One rank's side of a problem.
template <class Exec>
struct Side {
  using Space = typename Exec::memory_space;

  /// With this rank's roots alone.
  Problem problem;
  Part rows;
  dist::PartitionedGraph<Space> graph;
  Vector<std::int32_t, Exec> roots;
  Vector<std::int64_t, Exec> root_times;
  hopfuse::AggregateOptions options;

  Side(const hopfuse::Ranks& ranks, const Problem& whole, Part own_rows, Part own_roots)
      : problem(whole),
        rows(own_rows),
        graph(ranks, indexed(rows.of(whole.graph))),
        options(whole.options()) {
    roots = upload<Exec>(problem.roots = own_roots.of(whole.roots));
    root_times = upload<Exec>(problem.root_times = own_roots.of(whole.root_times));
    options.time = time_rule(whole, root_times);
    if (!whole.root_times.empty()) options.time.roots = root_times;
  }

  hopfuse::Graph<Space> indexed(const reference::Graph& own) const {
    return hopfuse::index_edges(Exec(), upload_rows<Exec>(own, problem.graph.nodes()),
                                {upload<Exec>(own.weights), upload<Exec>(own.times)});
  }

  template <class Scalar = float>
  reference::Matrix aggregate() const {
    const reference::Matrix poison(static_cast<std::int64_t>(roots.size()), problem.x.columns, NAN);
    const auto out = upload_matrix<hopfuse::RealOf<Scalar>, Exec>(poison, problem.layout);
    dist::sample_aggregate(Exec(), graph,
                           upload_matrix<Scalar, Exec>(rows.of(problem.x), problem.layout), roots,
                           out, options);
    return download_matrix<Exec>(out);
  }
};

template <class Exec>
Side<Exec> random_side(Random& random, const hopfuse::Ranks& ranks, const Problem& whole) {
  const Part rows = random_part(random, ranks, whole.graph.nodes());
  return {ranks, whole, rows,
          random_part(random, ranks, static_cast<std::int64_t>(whole.roots.size()))};
}

template <class Exec>
Side<Exec> even_side(const hopfuse::Ranks& ranks, const Problem& whole) {
  return {ranks, whole, even_part(ranks, whole.graph.nodes()),
          even_part(ranks, static_cast<std::int64_t>(whole.roots.size()))};
}

Problem plain_problem(int nodes, int degree, int width, int roots, std::vector<int> fanouts) {
  Random random(1);
  reference::Graph graph = random_graph(random, nodes, degree, 0);
  reference::Matrix x = random_matrix(random, nodes, width);
  return {std::move(graph), std::move(x), random_roots(random, roots, nodes), std::move(fanouts)};
}

}  // namespace

BACKEND_TEST("random partitioned calls match the oracle", "[dist]") {
  USING_EXEC;
  const auto ranks = world();
  for (int trial = 0; trial < 120; ++trial) {
    Random random(7000 + trial);
    const Problem whole = random_problem(random);
    INFO("trial " << trial << ": " << whole.describe());
    const auto side = random_side<Exec>(random, ranks, whole);
    const reference::Matrix out =
        whole.storage == Storage::float64   ? side.template aggregate<double>()
        : whole.storage == Storage::float32 ? side.aggregate()
                                            : side.template aggregate<hopfuse::BFloat16>();
    CHECK(distance(out, side.problem.expected()) <= whole.tolerance());
  }
}

BACKEND_TEST("random partitioned samples and blocks match the oracle", "[dist]") {
  USING_EXEC;
  const Exec exec;
  const auto ranks = world();
  for (int trial = 0; trial < 100; ++trial) {
    Random random(8000 + trial);
    const Problem whole = random_problem(random);
    if (whole.roots.size() > 2000) continue;
    INFO("trial " << trial << ": " << whole.describe());
    const auto side = random_side<Exec>(random, ranks, whole);
    const Problem& own = side.problem;
    const auto blocks =
        dist::sample_exact_blocks(exec, side.graph, side.roots, side.options.selection(), {true});
    CHECK(download<Exec>(blocks) == reference::sample_blocks(own.graph, own.roots, own));
    if (std::count(own.fanouts.begin(), own.fanouts.end(), -1) > 0) continue;
    const bool has_times = !own.graph.times.empty();
    const auto samples =
        hopfuse::make_samples(exec, own.roots.size(), own.fanouts, {true, has_times});
    dist::sample(exec, side.graph, side.roots, samples, side.options.selection());
    const reference::Forest forest = own.forest();
    CHECK(download<Exec>(samples, own.hops()) == reference::pad(forest, own.fanouts));
    std::vector<std::int64_t> last = reference::pad_edges(forest, own.fanouts).back();
    CHECK(download<Exec>(samples.edges[own.hops() - 1]) == last);
    if (!has_times) continue;
    for (std::int64_t& edge : last) edge = edge < 0 ? -1 : own.graph.times[edge];
    CHECK(download<Exec>(samples.times[own.hops() - 1]) == last);
  }
}

BACKEND_TEST("roots whose trees are far larger than expected go in smaller rounds", "[dist]") {
  USING_EXEC;
  std::vector<Ids> rows(200'000, Ids{1});
  rows[0] = Ids(20'000, 1);
  rows[0][7] = 2;
  Problem whole(reference::graph_of_rows(rows), reference::Matrix(200'000, 1), Ids(600), {-1});
  whole.x(2, 0) = 20'000;
  const auto side = even_side<Exec>(world(), whole);
  CHECK(distance(side.aggregate(), reference::Matrix(side.roots.size(), 1, 1)) < 1e-6);
}

BACKEND_TEST("a root costs the network one row for each rank, not one for each leaf", "[dist]") {
  USING_EXEC;
  const auto ranks = world();
  const auto side = even_side<Exec>(ranks, plain_problem(5000, 40, 256, 64, {15, 10}));
  const std::int64_t before = ranks.bytes_sent();
  side.aggregate();
  const std::int64_t per_root = ranks.sum(ranks.bytes_sent() - before) / 64;
  CHECK(per_root <= (ranks.size() - 1) * 1024 + 150 * 12 + 500);
  CHECK(per_root >= (ranks.size() - 1) * 1000);
}

BACKEND_TEST("an error on one rank throws on all, and the next call works", "[dist]") {
  USING_EXEC;
  const auto ranks = world();
  const bool is_last = ranks.rank() == ranks.size() - 1;
  const auto good = even_side<Exec>(ranks, plain_problem(50, 4, 3, 8, {3, 2}));
  auto side = good;
  if (is_last) side.roots = upload<Exec>(Ids{3, 50});
  CHECK_ERROR(side.aggregate(), "roots[1] is 50, but the graph has 50 nodes");
  CHECK(ranks.failed_rank() == ranks.size() - 1);
  side = good;
  if (is_last) ++side.rows.first;
  CHECK_ERROR(side.aggregate(), "x has ");
  CHECK_CONTAINS(message_of<hopfuse::OutOfMemory>([&] {
                   ranks.together([&] {
                     if (is_last) throw hopfuse::OutOfMemory("too much");
                     good.aggregate();
                   });
                 }),
                 "too much");
  if (ranks.size() > 1) {
    side = good;
    side.options.seed = ranks.rank();
    CHECK_ERROR(side.aggregate(), "rank 1 has another seed");
    CHECK_ERROR(dist::PartitionedGraph(ranks, upload_rows<Exec>({}, ranks.rank())),
                "num_sources must be the whole graph's");
  }
  CHECK(distance(good.aggregate(), good.problem.expected()) < 1e-5);
}

TEST_CASE("a message of more than 2^31 bytes arrives whole", "[.][large]") {
  using Exec = Kokkos::DefaultHostExecutionSpace;
  const Exec exec;
  const auto ranks = world();
  if (ranks.size() == 1) return;
  const std::int64_t count = (std::int64_t{1} << 31) + 99;
  std::vector<std::uint8_t> bytes(ranks.rank() < 2 ? count : 0);
  hopfuse::detail::Exchange<Exec> exchange(exec, ranks);
  if (ranks.rank() == 0) {
    for (std::int64_t i = 0; i < count; i += 97) bytes[i] = i % 251;
    exchange.send(1, bytes.data(), count);
  }
  if (ranks.rank() == 1) exchange.receive(0, bytes.data(), count);
  exchange.run();
  std::int64_t wrong = 0;
  for (std::size_t i = 0; i < bytes.size(); i += 97) wrong += static_cast<int>(bytes[i] != i % 251);
  CHECK(wrong == 0);
}
