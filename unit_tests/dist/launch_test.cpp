// The program under mpiexec, whose command up to the number of ranks is in $HOPFUSE_MPIEXEC.

#include "support/backends.hpp"
#include "support/program.hpp"
#include "support/training.hpp"

using hopfuse::detail::concat;
using namespace support;
using Host = Kokkos::DefaultHostExecutionSpace;

namespace {

Run run_on(int ranks, const Scratch& scratch, const std::string& arguments) {
  return run(scratch, arguments, "true",
             concat("timeout 60 ${HOPFUSE_MPIEXEC:-mpiexec -n} ", ranks));
}

reference::Matrix column_of(const std::vector<double>& values) {
  reference::Matrix column(static_cast<std::int64_t>(values.size()), 1);
  column.values = values;
  return column;
}

/// Returns what the ranks said. A file without `/out` must be the same, byte for byte.
std::string check_as_on_one(int ranks, const Scratch& scratch, const std::string& arguments,
                            bool has_out) {
  INFO(arguments);
  REQUIRE(run(scratch, arguments + " -o one.h5").status == 0);
  const Run shared = run_on(ranks, scratch, arguments + " --partition -o many.h5");
  INFO(shared.errors);
  REQUIRE(shared.status == 0);
  if (has_out) {
    const Stored one = read_array(scratch.path("one.h5"), "out");
    const Stored many = read_array(scratch.path("many.h5"), "out");
    CHECK(many.shape == one.shape);
    CHECK(distance(column_of(many.values), column_of(one.values)) < 1e-4);
  } else {
    CHECK(bytes_of(scratch.path("many.h5")) == bytes_of(scratch.path("one.h5")));
  }
  return shared.errors;
}

void check_said_once(const Run& failed, const std::string& cause) {
  CHECK(failed.status == 2);
  CHECK_CONTAINS(failed.errors, cause);
  CHECK(failed.errors.find(cause) == failed.errors.rfind(cause));
}

}  // namespace

TEST_CASE("a partitioned run writes the file that one rank does", "[launch]") {
  const Scratch scratch;
  hopfuse::write_graph(Host(), scratch.path("g.h5"), small_dataset<Host>());
  scratch.write("roots.txt", "59 3\n0 -4\n");
  check_as_on_one(1, scratch, "aggregate g.h5 --fanout 3,2", false);
  check_as_on_one(2, scratch, "aggregate g.h5 --fanout 3,2 --weighted --save-samples", true);
  check_as_on_one(3, scratch, "sample g.h5 --fanout 3,2 --roots roots.txt --time-from root", false);
  check_as_on_one(4, scratch, "sample g.h5 --fanout -1,2 --blocks --time-order after", false);
  CHECK_CONTAINS(check_as_on_one(3, scratch, "propagate g.h5 --norm gcn", true),
                 "the graph is directed");
}

TEST_CASE("other formats are converted first, even with more ranks than nodes", "[launch]") {
  const Scratch scratch;
  scratch.write("g.csv",
                "source,target,time\nann,bo,2024-01-05\nbo,cy,2024-03-01\nann,cy,2024-02-01\n");
  const std::string said = check_as_on_one(
      4, scratch,
      "sample g.csv --undirected --fanout 2,2 --roots cy,ann --window 2024-01-01,2024-02-15",
      false);
  CHECK_CONTAINS(said, "rank 0 first converts it");
  CHECK(said.find("directed") == std::string::npos);
  CHECK(scratch.file_count() == 3);
}

TEST_CASE("ranks train, resume and predict as one does", "[launch]") {
  const Scratch scratch;
  hopfuse::write_graph(Host(), scratch.path("g.h5"), small_dataset<Host>());
  const std::string train = "train nested-mean g.h5 --batch-size 7 --hidden 8 --json ";
  const Run one = run(scratch, train + "--epochs 4 -o model.h5");
  REQUIRE(run_on(3, scratch, train + "--epochs 2 -o shared.h5").status == 0);
  const Run many = run_on(2, scratch, train + "--epochs 4 --resume --partition -o shared.h5");
  const auto scores = [](const Run& done) { return done.out.substr(done.out.find("\"split\"")); };
  CHECK(scores(many) == scores(one));
  CHECK(distance(column_of(read_array(scratch.path("shared.h5"), "parameters/layer1").values),
                 column_of(read_array(scratch.path("model.h5"), "parameters/layer1").values)) <
        1e-4);
  check_as_on_one(3, scratch, "predict model.h5 g.h5", true);
}

TEST_CASE("an error on one rank ends all with its message, and keeps the older output",
          "[launch]") {
  const Scratch scratch;
  auto data = small_dataset<Host>();
  data.weights(data.weights.size() - 1) = -1;
  hopfuse::write_graph(Host(), scratch.path("g.h5"), data);
  scratch.write("out.h5", "older");
  const std::string sample = "sample g.h5 --fanout 2 --weighted -o ";
  const std::string alone = run(scratch, sample + "out.h5").errors;
  check_said_once(run_on(3, scratch, sample + "out.h5 --partition"), alone);
  check_said_once(run_on(2, scratch, sample + "absent/out.h5 --partition"),
                  "absent/out.h5: cannot write it");
  check_said_once(run_on(2, scratch, "train sage g.h5 --partition -o out.h5"),
                  "--partition applies only to");
  CHECK(bytes_of(scratch.path("out.h5")) == "older");
  CHECK(scratch.file_count() == 2);
}

TEST_CASE("a killed rank ends the job and leaves a checkpoint that resumes", "[launch]") {
  const Scratch scratch;
  hopfuse::write_graph(Host(), scratch.path("g.h5"), small_dataset<Host>());
  // The process that makes the folder kills its own program once there is a checkpoint.
  scratch.write("victim.sh",
                "mkdir chosen 2>/dev/null || exec \"$@\"\n"
                "(until [ -e model.h5 ] || ! kill -0 $$; do sleep 0.05; done; kill -9 $$) &\n"
                "exec \"$@\"\n");
  const Run killed =
      run(scratch, "train nested-mean g.h5 --epochs 1000000 --report-every 1 -o model.h5", "true",
          "timeout 60 ${HOPFUSE_MPIEXEC:-mpiexec -n} 2 sh victim.sh");
  CHECK(killed.status != 0);
  CHECK(killed.status != 124);
  CHECK(run(scratch, "train nested-mean g.h5 --resume --epochs 1 -o model.h5").status == 0);
}
