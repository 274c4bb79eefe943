#include <algorithm>

#include "hopfuse/io/decimal.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/problem.hpp"

using hopfuse::ReadOptions;
using hopfuse::detail::concat;
using namespace support;
using Reals = std::vector<double>;
using Integers = std::vector<std::int64_t>;
using Names = std::vector<std::string>;

namespace {

HostFile read_text(const std::string& text, const ReadOptions& options = {}) {
  const Scratch scratch;
  return read(scratch.write("graph", text), options);
}

ReadOptions with_columns(const Names& columns) {
  ReadOptions options;
  options.columns = columns;
  return options;
}

HostFile read_with_table(const std::string& edges, std::string ReadOptions::*flag,
                         const std::string& table) {
  const Scratch scratch;
  ReadOptions options;
  options.*flag = scratch.write("table", table);
  return read_text(edges, options);
}

}  // namespace

TEST_CASE("an edge list is the same however it was saved", "[text]") {
  for (const char* text :
       {"1 0\n2 0\n1 2\n", "1\t0\n2  0\n 1 2 ", "1,0\r\n2,0\r\n1,2\r\n", "1;0\r2;0\r1;2\r",
        "\uFEFF1, 0\n2, 0\n1, 2\n", "# a comment\n% another\n1 0\n\n2 0 # why\n# more\n1 2\n",
        "\"1\",\"0\"\n,\n\"2\",\"0\"\n\"1\",\"2\",,\n", "Source,Target\n1,0\n2,0\n1,2\n",
        "DST;SRC\n0;1\n0;2\n2;1\n", "citing cited\n1 0\n2 0\n1 2\n",
        "My graph, 2024\n\nfrom\tto\n1\t0\n2\t0\n1\t2\n", "Edges,\na,b\n1,0\n2,0\n1,2\n",
        ",u,v\n0,1,0\n1,2,0\n2,1,2\n", "1.0e+00 0.0e+00\n2.0e+00 0.0e+00\n1.0e+00 2.0e+00\n",
        "# ToNodeId\tFromNodeId\n0\t1\n0\t2\n2\t1\n"}) {
    INFO(text);
    CHECK(rows_of(read_text(text)) == Rows{{1, 2}, {}, {1}});
  }
}

TEST_CASE("a third column needs a name", "[text]") {
  const std::string text = "0 1 5\n1 0 -2.5\n";
  CHECK_ERROR(read_text(text), "--columns");
  CHECK(values_of(read_text(text, with_columns({"source", "target", "weight"})).weights) ==
        Reals{-2.5, 5});
  CHECK(values_of(read_text(text, with_columns({"target", "source", "time"})).times) ==
        Integers{50, -25});
  CHECK(read_text(text, with_columns({"source", "target", "-"})).weights.size() == 0);
  CHECK(values_of(read_text("src;dst;Weight\n0;1;0,5\n").weights) == Reals{0.5});
  CHECK_ERROR(read_text("src;dst;weight\n0;1;1,500\n"),
              "line 2: the weight '1,500' could have a decimal comma");
  CHECK_CONTAINS(read_text("src,dst,rating\n0,1,5\n").notes.at(0), "'rating' is left out");
  CHECK_ERROR(read_text(text, with_columns({"source", "target"})),
              "--columns names 2 columns, but it has 3");
  CHECK_ERROR(read_text(text, with_columns({"source", "target", "cost"})), "--columns has 'cost'");
}

TEST_CASE("KONECT's first line says what kind of graph it is", "[text]") {
  CHECK(rows_of(read_text("% sym unweighted\n% 1 2 2\n1 2\n")) == Rows{{}, {2}, {1}});
  CHECK(rows_of(read_text("% bip unweighted\n1 1\n")) == Rows{{}, {}, {}, {1}});
  CHECK(values_of(read_text("% asym positive\n1 2 1\t77\n").times) == Integers{77});
}

TEST_CASE("names and sparse ids are numbered in order of appearance", "[text]") {
  const HostFile named = read_text("from,to\nNew York,\"a, \"\"b\"\"\"\n=1+1,New York\n");
  CHECK(named.node_names == Names{"New York", "a, \"b\"", "=1+1"});
  CHECK(rows_of(named) == Rows{{2}, {0}, {}});
  CHECK(read_text("5 4294967301\n").node_names == Names{"5", "4294967301"});
  CHECK(read_text("1 99999999999999999999999\n").graph.num_nodes() == 2);
  CHECK(read_text("2000000 7\n").node_names == Names{"2000000", "7"});
  CHECK(read_text("1000000 7\n").graph.num_nodes() == 1'000'001);
  CHECK_CONTAINS(read_text("user friend\nann bob\n").notes.back(), "pass --header");
  ReadOptions options;
  options.header = true;
  CHECK(read_text("user friend\nann bob\n", options).node_names == Names{"ann", "bob"});
}

TEST_CASE("times lose no digit", "[text]") {
  const auto times = [](const std::string& first, const std::string& second) {
    const HostFile file = read_text(concat("src,dst,time\n0,0,", first, "\n0,0,", second, '\n'));
    return Names{hopfuse::detail::format_ticks(file.times(0), file.time_scale),
                 hopfuse::detail::format_ticks(file.times(1), file.time_scale)};
  };
  CHECK(times("9223372036854775807", "-9223372036854775808") ==
        Names{"9223372036854775807", "-9223372036854775808"});
  CHECK(times("1700000000.123456789", "-0.50") == Names{"1700000000.123456789", "-0.5"});
  CHECK(times("1.5e3", "25E-2") == Names{"1500", "0.25"});
  CHECK(times("1970-01-02", "2000-02-29T01:00:00.25+01:00") == Names{"86400", "951782400.25"});
  CHECK(times("1969-12-31 23:59:59.5Z", "2024/01/01 00:01") == Names{"-0.5", "1704067260"});
  CHECK_ERROR(times("2024-01-01", "2023-02-29"), "line 3: the time '2023-02-29'");
  CHECK_ERROR(times("01/02/2024", "01/03/2024"), "line 2: the time '01/02/2024' is neither");
  CHECK_ERROR(times("9000000000000000000", "0.5"), "does not fit 64 bits");
}

TEST_CASE("a malformed line is reported with its number", "[text]") {
  CHECK_ERROR(read_text("# c\n0 1\n\n1 2\n2 x\n"), "graph: line 5: 'x' is not a node number");
  CHECK_ERROR(read_text("0 x\n1 2\n2 3\n"), "line 1: 'x'");
  CHECK_ERROR(read_text("0 1\n1 -2\n"), "line 2: '-2'");
  CHECK_ERROR(read_text("0 1\n1 2\n3\n"), "line 3: '3' has 1 column, but must have 2");
  CHECK_ERROR(read_text("0 1\n1 2\n3 4 5\n"), "line 3: '3 4 5' has 3 columns");
  CHECK_ERROR(read_text("0,1\n1,2\n\"3,4\n"), "line 3: a quote is not closed");
  CHECK_ERROR(read_text("0,1\n#N/A,2\n1,2\n"), "line 2: '#N/A'");
  CHECK_ERROR(read_text(""), "it is empty");
  CHECK_ERROR(read_text(std::string("0\0 \0001\0", 6)), "UTF-16");
  std::string many;
  for (int line = 0; line < 1'000'000; ++line) many += "12 345\n";
  CHECK_ERROR(read_text(many + "oops\n"), "line 1000001: 'oops'");
  const Scratch scratch;
  const std::string zipped = bytes_of(scratch.write_gzip("whole", many));
  CHECK(read(scratch.path("whole")).graph.num_edges() == 1'000'000);
  CHECK_ERROR(read(scratch.write("cut", zipped.substr(0, zipped.size() - 20))),
              "unexpected end of file");
}

TEST_CASE("Matrix Market's entry (i, j) means that i reads from j", "[text]") {
  const std::string banner = "%%MatrixMarket matrix coordinate ";
  const HostFile general = read_text(banner + "real general\n% c\n\n3 3 2\n3 2 7\n1 2 5e-1\n");
  CHECK(rows_of(general) == Rows{{1}, {}, {1}});
  CHECK(values_of(general.weights) == Reals{0.5, 7});
  CHECK(rows_of(read_text(banner + "PATTERN Symmetric\n2 2 2\n1 1\n2 1\n")) == Rows{{0, 1}, {0}});
  CHECK(values_of(read_text(banner + "integer skew-symmetric\n2 2 1\n2 1 3\n").weights) ==
        Reals{-3, 3});
  CHECK(read_text(banner + "pattern general\n2 5 1\n1 5\n").graph.num_sources() == 5);
  CHECK_ERROR(read_text(banner + "pattern general\n2 2 1\n0 1\n"), "line 3: the index '0'");
  CHECK_ERROR(read_text(banner + "pattern general\n2 2 2\n1 1\n"),
              "line 2 announces 2 entries, but there are 1");
  CHECK_ERROR(read_text(banner + "pattern general\n2 2 1000000000000\n"), "not enough memory");
  CHECK_ERROR(read_text(banner + "complex general\n1 1 0\n"), "real, integer or pattern");
}

TEST_CASE("undirecting adds only the reverses that are missing at that time", "[text]") {
  ReadOptions options;
  options.undirected = true;
  const HostFile file = read_text("src dst time\n0 1 5\n1 0 5\n0 1 6\n2 2 7\n", options);
  CHECK(rows_of(file) == Rows{{1, 1}, {0, 0}, {2}});
  CHECK(values_of(file.times) == Integers{5, 6, 5, 6, 7});
  CHECK(values_of(file.edge_ids) == Integers{1, 2, 0, 2, 3});
}

TEST_CASE("features and labels come from tables", "[text]") {
  const auto features = [](const char* edges, const char* table) {
    return features_of(read_with_table(edges, &ReadOptions::features, table));
  };
  const auto labels = [](const char* edges, const char* table) {
    return values_of(read_with_table(edges, &ReadOptions::labels, table).labels);
  };
  CHECK(features("0 1\n", "1 2\n3 4\n5 6\n") == Reals{1, 2, 3, 4, 5, 6});
  CHECK(features("0 1\n", "height;weight\n1,5;2\n3;4\n") == Reals{1.5, 2, 3, 4});
  CHECK(features("1 2\n", "ID,f\n2,20\n1,10\n") == Reals{0, 10, 20});
  CHECK(features("a b\nb a\n", "b 2\nc 3\na 1\n") == Reals{1, 2, 3});
  CHECK(features("0 1\n", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 9\n") ==
        Reals{0, 9, 0, 0});
  CHECK(labels("0 1\n", "label\nrock\njazz fusion\nrock\n") == Integers{1, 0, 1});
  CHECK(features("0 1\n", ",f,node\n0,20,1\n1,10,0\n") == Reals{10, 20});
  CHECK(labels("0 2\n", "2 7\n0 7\n") == Integers{7, -1, 7});
  CHECK_ERROR(features("1 2\n", "1\n2\n"), "has 2 rows, but the graph has 3 nodes");
  CHECK_ERROR(features("a b\nb a\n", "1\n2\n"), "its rows must start with them");
  CHECK_ERROR(features("0 1\n", "id,f\n0,1\n"), "no row for the node '1'");
  CHECK_ERROR(features("0 0\n", "id,f\n0,1\n0,2\n"), "the node '0' has two rows");
  CHECK_ERROR(features("0 1\n", "1,2\n3,4\n5,?\n"), "table: line 3: the value '?' is not a number");
}

TEST_CASE("triples keep their names, leading zeros and all", "[text]") {
  const Scratch scratch;
  CHECK_ERROR(read(scratch.path("")), "no train.txt");
  scratch.write("train.txt", "007\tis a\t7\n7\tis a\t08\n");
  scratch.write("test.txt", "9\tnear\t007\n");
  const hopfuse::KnowledgeGraph triples = hopfuse::read_triples(scratch.path(""));
  CHECK(triples.entities == Names{"007", "7", "08", "9"});
  CHECK(triples.relations == Names{"is a", "near"});
  CHECK(triples.test.at(0).relation == 1);
  CHECK(rows_of(read(scratch.path(""))) == Rows{{}, {0}, {1}, {}});
}

TEST_CASE("random edge lists survive text, gzip and conversion", "[text]") {
  const Scratch scratch;
  for (int trial = 0; trial < 60; ++trial) {
    Random random(trial);
    const int nodes = 2 + static_cast<int>(random() % 50);
    const int edges = 2 + static_cast<int>(random() % (trial == 0 ? 200'000 : 200));
    const char separator = " \t,;"[random() % 4];
    const char* const line_end = random() % 2 == 0 ? "\n" : "\r\n";
    const auto sources = random_roots(random, edges, nodes);
    const auto targets = random_roots(random, edges, nodes);
    std::string text =
        concat("source", separator, "target", separator, "weight", separator, "time", line_end);
    Integers times;
    for (int e = 0; e < edges; ++e) {
      times.push_back(static_cast<std::int64_t>(random()) / 10 * 10 + 1);
      text += concat(sources[e], separator, targets[e], separator, e, ".5", separator,
                     hopfuse::detail::format_ticks(times[e], 1000), line_end);
    }
    INFO("trial " << trial);
    const std::string path =
        trial % 2 == 0 ? scratch.write("text", text) : scratch.write_gzip("text", text);
    const HostFile file = read(path);
    REQUIRE(file.graph.num_edges() == edges);
    REQUIRE(file.time_scale == 1000);
    const hopfuse::detail::Csr& csr = file.graph.csr();
    bool intact = true;
    for (int row = 0; row < csr.rows; ++row) {
      for (auto e = csr.offset(row); e < csr.offset(row + 1); ++e) {
        const auto id = file.edge_ids.size() > 0 ? file.edge_ids(e) : e;
        intact = intact && targets[id] == row && sources[id] == csr.neighbors[e] &&
                 file.weights(e) == static_cast<double>(id) + 0.5 && file.times(e) == times[id];
      }
    }
    CHECK(intact);

    hopfuse::write_graph(Kokkos::DefaultHostExecutionSpace(), scratch.path("converted"), file);
    ReadOptions options;
    options.reverse = random() % 2 == 0;
    options.undirected = random() % 2 == 0;
    const HostFile direct = read(path, options);
    const HostFile converted = read(scratch.path("converted"), options);
    CHECK((rows_of(converted) == rows_of(direct) &&
           values_of(converted.weights) == values_of(direct.weights) &&
           values_of(converted.times) == values_of(direct.times) && converted.time_scale == 1000));
  }
}
