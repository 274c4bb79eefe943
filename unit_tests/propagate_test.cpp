#include <cmath>

#include "support/backends.hpp"
#include "support/events.hpp"
#include "support/propagation.hpp"
#include "support/transfer.hpp"

using hopfuse::Algorithm;
using hopfuse::Norm;
using hopfuse::Reduce;
using reference::graph_of_rows;
using reference::Matrix;
using namespace support;
using Values = std::vector<double>;

namespace {

constexpr std::array exact_algorithms{Algorithm::automatic, Algorithm::row, Algorithm::binned,
                                      Algorithm::split};

Matrix matrix_of(int columns, const Values& values) {
  Matrix matrix(static_cast<std::int64_t>(values.size()) / columns, columns);
  matrix.values = values;
  return matrix;
}

}  // namespace

BACKEND_TEST("random products match the oracle", "[propagate]") {
  USING_EXEC;
  for (int trial = 0; trial < 400; ++trial) {
    Random random(4000 + trial);
    const Product product = random_product(random);
    INFO("trial " << trial << ": " << product.describe());
    REQUIRE(distance(run_product<Exec>(product), product.expected()) <=
            (product.storage == Storage::float64 ? 1e-12 : 2e-5));
  }
}

BACKEND_TEST("parallel edges count, and an empty row's maximum is zero", "[propagate]") {
  USING_EXEC;
  for (const Algorithm algorithm : exact_algorithms) {
    Product five{graph_of_rows({{1, 1, 1, 1, 1}, {}}), matrix_of(1, {1, 3})};
    five.options.algorithm = algorithm;
    CHECK(run_product<Exec>(five).values == Values{15, 0});
    Product path{graph_of_rows({{}, {0}, {1}}), matrix_of(1, {-1, -2, -3}), five.options};
    path.options.reduce = Reduce::max;
    CHECK(run_product<Exec>(path).values == Values{0, -1, -2});
  }
}

BACKEND_TEST("gcn adds only the loops that are missing", "[propagate]") {
  USING_EXEC;
  for (const auto& graph : {graph_of_rows({{1}, {0}}), graph_of_rows({{0, 1}, {0}})}) {
    const Product product{graph, matrix_of(2, {1, 0, 0, 1}), {Norm::gcn}};
    CHECK(run_product<Exec>(product).values == Values(4, 0.5));
  }
  Product negative{graph_of_rows({{}, {2}, {1}}), Matrix(3, 1), {Norm::gcn}};
  negative.graph.weights = {-2, -2};
  CHECK_ERROR(run_product<Exec>(negative), "the row of node 1 sums to -1");
  negative.graph.weights = {1, -1};
  CHECK_ERROR(run_product<Exec>(negative), "the row of node 2 sums to 0");
}

BACKEND_TEST("a NaN reaches only the rows that read it", "[propagate]") {
  USING_EXEC;
  Product product{graph_of_rows({{1, 2}, {0, 2}, {}}), Matrix(3, 8, 1)};
  for (int c = 0; c < 8; ++c) product.x(0, c) = NAN;
  for (const Reduce reduce : {Reduce::sum, Reduce::max}) {
    product.options.reduce = reduce;
    CHECK(distance(run_product<Exec>(product), product.expected()) == 0);
  }
}

BACKEND_TEST("a hub's sum is accurate, and the same from run to run", "[propagate]") {
  USING_EXEC;
  Random random(5);
  std::vector<std::vector<std::int32_t>> rows(50, {1, 2});
  rows[7] = random_roots(random, 600'001, 50);
  rows[8] = random_roots(random, 9000, 50);
  Product product{graph_of_rows(rows), random_matrix(random, 50, 12), {Norm::mean}};
  for (double& value : product.x.values) value = static_cast<float>(value + 3.1);
  const Matrix expected = product.expected();
  for (const Algorithm algorithm : exact_algorithms) {
    product.options.algorithm = algorithm;
    const Matrix first = run_product<Exec>(product);
    CHECK(distance(first, expected) < 2e-5);
    CHECK(run_product<Exec>(product).values == first.values);
  }
}

BACKEND_TEST("matrices without rows, columns, edges or width work", "[propagate]") {
  USING_EXEC;
  for (const Algorithm algorithm : {Algorithm::automatic, Algorithm::binned, Algorithm::strassen}) {
    for (const auto& [rows, columns, width] :
         std::vector<std::array<int, 3>>{{0, 0, 4}, {3, 0, 4}, {0, 3, 4}, {3, 3, 4}, {3, 3, 0}}) {
      Product product{graph_of_rows(std::vector<std::vector<std::int32_t>>(rows)),
                      Matrix(columns, width, 1)};
      product.columns = columns;
      product.options.algorithm = algorithm;
      product.options.with_transpose = true;
      if (rows == columns) product.options.order = hopfuse::NodeOrder::rcm;
      CHECK(run_product<Exec>(product).values == Values(static_cast<std::size_t>(rows) * width));
    }
  }
}

BACKEND_TEST("bad products are refused", "[propagate]") {
  USING_EXEC;
  using Plan = hopfuse::Propagation<float, typename Exec::memory_space>;
  const Exec exec;
  const auto graph = upload<Exec>(graph_of_rows({{1}, {0}}));
  const auto matrix = [&](int rows, int columns) {
    return hopfuse::make_features<float>(exec, "matrix", rows, columns);
  };
  const Plan plan(exec, graph);
  const auto x = matrix(2, 4);
  CHECK_ERROR(plan.apply(exec, matrix(3, 4), x), "x has 3 rows, but there are 2");
  CHECK_ERROR(plan.apply(exec, x, matrix(2, 5)), "y has 5 columns, but must have 4");
  CHECK_ERROR(plan.apply(exec, x, x), "y overlaps x");
  CHECK_ERROR(plan.apply(exec, x, matrix(2, 4), {true}), "not made with_transpose");
  CHECK_ERROR(plan.permute(exec, x, matrix(2, 4)), "set `permuted`");
  CHECK_ERROR(Plan(exec, graph, {}, upload<Exec>(Values{1})), "there are 1 weights, but 2 edges");
  CHECK_ERROR(Plan(exec, graph, {Norm::none, Reduce::mean}), "for a mean, set norm");
  CHECK_ERROR(Plan(exec, graph, {Norm::none, Reduce::max, Algorithm::strassen}),
              "cannot take a max");
  Product wide{graph_of_rows({{2}}), Matrix(3, 1), {Norm::gcn}, {}, 3};
  CHECK_ERROR(run_product<Exec>(wide), "the matrix is 1 x 3, but gcn needs a square one");
  wide.options = {Norm::none, Reduce::sum, Algorithm::row, hopfuse::NodeOrder::reverse};
  CHECK_ERROR(run_product<Exec>(wide), "a node order needs a square one");
}

BACKEND_TEST("a warm apply allocates nothing", "[propagate]") {
  USING_EXEC;
  const Exec exec;
  const auto data = hopfuse::generate(exec, hopfuse::shape_like("arxiv", 0.1));
  const auto x = std::get<1>(data.x);
  const auto y = hopfuse::make_features<float>(exec, "y", x.extent(0), x.extent(1));
  for (const Algorithm algorithm : {Algorithm::automatic, Algorithm::strassen}) {
    const hopfuse::Propagation<float, typename Exec::memory_space> plan(
        exec, data.graph, {Norm::gcn, Reduce::sum, algorithm});
    plan.apply(exec, x, y);
    Events::watch([&] { plan.apply(exec, x, y); });
    exec.fence();
    CHECK(Events::allocations == 0);
    CHECK(std::count(Events::kernels.begin(), Events::kernels.end(), "hopfuse::propagate") == 1);
  }
}
