#include "hopfuse/io/text/words.hpp"
#include "support/backends.hpp"
#include "support/files.hpp"
#include "support/problem.hpp"
#include "support/program.hpp"

using hopfuse::detail::concat;
using namespace support;

BACKEND_TEST("generate and aggregate give the oracle's samples and values", "[cli]") {
  USING_EXEC;
  const Scratch scratch;
  const std::string backend = concat(" --backend ", hopfuse::detail::lower_case(Exec::name()));
  REQUIRE(run(scratch, "generate --like arxiv --scale 0.003 -o g.h5" + backend).status == 0);
  REQUIRE(run(scratch,
              "aggregate g.h5 --fanout 4,3 --roots 3,7,3 --seed 9 --reduce max --replace "
              "--save-samples -o out.h5" +
                  backend)
              .status == 0);
  const HostFile file = read(scratch.path("g.h5"));
  reference::Matrix x(file.graph.num_nodes(), 128);
  x.values = features_of(file);
  Problem problem(reference::graph_of_rows(rows_of(file)), x, {3, 7, 3}, {4, 3});
  problem.seed = 9;
  problem.reduce = hopfuse::Reduce::max;
  problem.replace = true;
  const std::vector<std::int32_t> leaves = pad(problem.forest(), problem.fanouts)[1];
  const Stored hop2 = read_array(scratch.path("out.h5"), "hop2");
  CHECK(hop2.shape == std::vector<hsize_t>{3, 4, 3});
  CHECK(hop2.values == std::vector<double>(leaves.begin(), leaves.end()));
  CHECK(read_array(scratch.path("out.h5"), "roots").values == std::vector<double>{3, 7, 3});
  CHECK(read_array(scratch.path("out.h5"), "out").values == problem.expected().values);
}

TEST_CASE("names, tables and directions work from the command line", "[cli]") {
  const Scratch scratch;
  scratch.write("edges.csv", "from,to,time\nann,bob,1.5\ncy,bob,20\n");
  scratch.write("x.csv", "name,f\nann,1\nbob,10\ncy,3\n");
  scratch.write("roots.txt", "id\nbob\n\nann\n");
  REQUIRE(run(scratch, "convert edges.csv --features x.csv -o g.h5").status == 0);
  const std::string json = run(scratch, "info g.h5 --json").out;
  for (const char* part :
       {"\"nodes\": 3", "\"edges\": 2", "\"max_degree\": 2", "\"feature_width\": 1",
        "\"empty_rows\": 2", "\"symmetric\": false", "\"time_min\": 1.5"}) {
    CHECK_CONTAINS(json, part);
  }
  CHECK_CONTAINS(run(scratch, "aggregate g.h5 --fanout -1 --roots roots.txt -o out.h5").errors,
                 "target reads from its source");
  CHECK(read_array(scratch.path("out.h5"), "out").values == std::vector<double>{2, 0});
  scratch.write("untimed.csv", "time,id\n,ann\n,bob\n");
  CHECK(run(scratch, "aggregate g.h5 --fanout -1 --roots untimed.csv -o out.h5").status == 0);
  CHECK(read_array(scratch.path("out.h5"), "out").values == std::vector<double>{0, 2});
  run(scratch, "aggregate g.h5 --fanout -1 --roots bob,ann --reverse -o out.h5");
  CHECK(read_array(scratch.path("out.h5"), "out").values == std::vector<double>{0, 10});
}

BACKEND_TEST("sample writes the input's edge numbers and times, padded or as blocks", "[cli]") {
  USING_EXEC;
  using Values = std::vector<double>;
  const Scratch scratch;
  scratch.write("g.csv", "from,to,weight,time\n2,1,1,0.5\n1,0,1,3\n3,0,0,1.5\n3,1,1,8\n2,0,1,20\n");
  scratch.write("x.txt", "1\n10\n100\n1000\n");
  scratch.write("roots.csv", "id;time\n0;3,01\n");
  const auto written = [&](const std::string& arguments, const std::string& name) {
    const Run done = run(scratch, concat(arguments, " -o out.h5 --backend ", Exec::name()));
    INFO(done.errors);
    REQUIRE(done.status == 0);
    return read_array(scratch.path("out.h5"), name).values;
  };
  const std::string one_hop = "sample g.csv --roots 0 --fanout 3 ";
  CHECK(written(one_hop, "hop1_time") == Values{30, 15, 200});
  CHECK(written(one_hop + "--weighted", "hop1_edge") == Values{1, 4, -1});
  CHECK(written(one_hop + "--window -7,3.01", "hop1_edge") == Values{2, 1, -1});
  CHECK(written(one_hop + "--window 1.51,20", "hop1") == Values{1, -1, -1});
  CHECK(written(one_hop + "--window 4,4", "hop1") == Values{-1, -1, -1});
  const std::string timed = "g.csv --roots roots.csv --latest --fanout 1,2 ";
  CHECK(written("sample " + timed, "hop2_edge") == Values{0, -1});
  CHECK(written("sample --time-order after " + timed, "hop1_edge") == Values{4});
  CHECK(written("sample --blocks " + timed, "block2/nodes") == Values{0, 1, 3, 2});
  CHECK(written("sample --blocks " + timed, "block2/edge") == Values{2, 1, 0});
  CHECK(written("aggregate --features x.txt " + timed, "out") == Values{100});
}

BACKEND_TEST("propagate returns rows in the input's order, whatever the plan", "[cli]") {
  USING_EXEC;
  const Scratch scratch;
  scratch.write("g.csv", "from,to,weight\n1,0,2\n2,0,-1\n0,1,3\n0,2,0.5\n1,2,1\n2,2,1\n");
  scratch.write("x.txt", "1\n10\n100\n");
  const auto propagate = [&](const std::string& flags) {
    return run(scratch, concat("propagate g.csv --features x.txt -o out.h5 --backend ",
                               Exec::name(), ' ', flags));
  };
  const auto out = [&](const std::string& flags) {
    REQUIRE(propagate(flags).status == 0);
    return read_array(scratch.path("out.h5"), "out").values;
  };
  for (const char* flags :
       {"", "--order degree-desc --algorithm strassen", "--order rcm --algorithm binned"}) {
    CHECK(out(flags) == std::vector<double>{-80, 3, 110.5});
  }
  CHECK(out("--reduce max") == std::vector<double>{20, 3, 100});
  CHECK(out("--norm mean")[0] == -40);
  check_refused(propagate("--reduce max --algorithm strassen"), "cannot go with --reduce max");
  check_refused(propagate("--fanout 3"), "--fanout");
  scratch.write("g.csv", "from,to,weight\n2,1,-2\n");
  check_refused(propagate("--norm gcn"), "g.csv: the row of node 1 sums to -1");
}

TEST_CASE("a window and roots' times may be dates", "[cli]") {
  const Scratch scratch;
  scratch.write("dated", "from,to,date\n1,0,1960-01-01\n2,0,1960-03-01\n");
  scratch.write("seconds", "from,to,time\n1,0,1704067199\n2,0,1704067200\n");
  scratch.write("millis", "from,to,time\n1,0,1704067199999\n2,0,1704067200000\n");
  scratch.write("roots", "0 2024-01-01 00:00:00\n");
  REQUIRE(run(scratch, "convert dated -o dated.h5").status == 0);
  const auto sample = [&](const std::string& arguments) {
    return run(scratch, "sample --fanout 2 -o out.h5 " + arguments);
  };
  for (const char* arguments : {"dated.h5 --roots 0 --window 1959-01-01,1960-02-01",
                                "seconds --roots 0 --window 2023-01-01,2024-01-01",
                                "millis --roots 0 --window 0,2024-01-01T01:00+01:00 --time-unit ms",
                                "millis --roots roots --time-unit ms"}) {
    INFO(arguments);
    REQUIRE(sample(arguments).status == 0);
    CHECK(read_array(scratch.path("out.h5"), "hop1").values == std::vector<double>{1, -1});
  }
  check_refused(sample("millis --window 2023-01-01,2024-01-01"), "with --time-unit");
  check_refused(sample("dated --window 2023-01-01,2024-01-01 --time-unit ms"), "count seconds");
  check_refused(sample("millis --window 1,2 --time-unit ms"), "applies only to dates");
}

TEST_CASE("selection flags that cannot apply are refused by name", "[cli]") {
  const Scratch scratch;
  scratch.write("plain", "0 1\n");
  scratch.write("full", "from,to,weight,time\n0,1,1,5\n1,0,-3,6\n");
  scratch.write("timed", "0 5\n");
  scratch.write("mixed", "0 5\n1\n1 7\n");
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"plain --weighted", "--weighted: plain has no weights"},
           {"plain --window 1,2", "--window: plain has no times"},
           {"plain --latest", "--latest: plain has no times"},
           {"plain --time-order after", "--time-order: plain has no times"},
           {"plain --roots timed", "timed: the roots have times, but plain has none"},
           {"full --weighted", "full: the weight of edge 1, from node 1 to node 0, is -3"},
           {"full --window 1.7,1.2", "--window: '1.7,1.2' starts after its end"},
           {"full --window 5", "a window needs both"},
           {"full --window 5,", "a window needs both"},
           {"full --window 5,soon", "--window: the time 'soon' is neither"},
           {"full --latest --replace", "cannot go with --replace"},
           {"full --time-from root", "--time-from root needs a --roots file with times"},
           {"full --roots mixed", "only 2 of the 3 roots have a time"}}) {
    check_refused(run(scratch, "sample --fanout 2 -o out.h5 " + arguments), cause);
  }
  check_refused(run(scratch, "sample plain --fanout -1 -o out.h5"), "without --blocks");
}

TEST_CASE("bad input ends with status 2 and one line, and harms no file", "[cli]") {
  const Scratch scratch;
  Hdf5File(scratch.path("g.h5"))
      .array("edge_index", H5T_STD_I64LE, {0, 1, 1, 0}, {2, 2})
      .array("x", H5T_IEEE_F32LE, std::vector<long double>(100'000), {2, 50'000});
  scratch.write("edges", "0 1\n");
  scratch.write("out.h5", "older");
  const auto aggregate = [&](const std::string& arguments) {
    return run(scratch, "aggregate -o out.h5 " + arguments);
  };
  check_refused(aggregate("g.h5 --fanout 5000"), "--fanout: the fanout of hop 1 is 5000");
  check_refused(aggregate("g.h5 --fanout 3,,3"), "--fanout: '' is not a whole number");
  check_refused(aggregate("g.h5 --fanout 3 --seed -1"), "--seed: '-1'");
  check_refused(aggregate("g.h5 --fanout 3 --roots 0,2"),
                "--roots: '2' is not a node: the graph has 2");
  check_refused(aggregate("g.h5 --fanout -1 --save-samples"), "padded samples need a fixed fanout");
  check_refused(aggregate("g.h5 --fanout 4096,4096,4096,4096 --save-samples"),
                "memory for the results");
  check_refused(aggregate("g.h5 --fanout 3 --columns source,target"), "apply only to edge lists");
  check_refused(aggregate("g.h5 --fanout 3 --json"), "--json");
  check_refused(aggregate("edges --fanout 3"),
                "edges: it has no features; give them with --features");
  check_refused(aggregate("absent --fanout 3"), "absent: cannot open it");
  check_refused(run(scratch, "aggregate g.h5 --fanout 3 -o ./g.h5"), "would replace an input");
  check_refused(run(scratch, "aggregate g.h5 --fanout 3 -o out.h5", "ulimit -f 100"),
                "out.h5: cannot write /out: File too large");
  check_refused(run(scratch, ""), "a command is needed");
  CHECK(bytes_of(scratch.path("out.h5")) == "older");
  CHECK(scratch.file_count() == 3);
  CHECK_CONTAINS(run(scratch, "aggregate --help").out, "--fanout");
}

TEST_CASE("a kill during a write leaves the older file whole", "[cli]") {
  const Scratch scratch;
  scratch.write("out.h5", "older");
  // Kills the program once its draft has grown.
  scratch.write(
      "victim.sh",
      "signal=$1; shift\n"
      "(until find . -name '*.partial' -size +99k | grep -q . || ! kill -0 $$; do :; done\n"
      " kill -$signal $$) &\n"
      "exec \"$@\"\n");
  for (const std::string signal : {"TERM", "KILL"}) {
    CHECK(
        run(scratch, "generate --like arxiv --scale 3 -o out.h5", "true", "sh victim.sh " + signal)
            .status > 128);
    CHECK(bytes_of(scratch.path("out.h5")) == "older");
    // Only a signal that can be caught removes the draft.
    CHECK(scratch.file_count() == (signal == "TERM" ? 2 : 3));
  }
}
