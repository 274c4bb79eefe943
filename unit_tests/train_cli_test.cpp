#include "hopfuse/nn/checkpoint.hpp"
#include "support/backends.hpp"
#include "support/program.hpp"
#include "support/training.hpp"

namespace nn = hopfuse::nn;
using hopfuse::detail::concat;
using namespace support;
using Host = Kokkos::DefaultHostExecutionSpace;

namespace {

void write_triples(const Scratch& scratch, const std::string& folder, const std::string& train) {
  std::filesystem::create_directory(scratch.path(folder));
  scratch.write(folder + "/train.txt", train);
  scratch.write(folder + "/test.txt", "a\tlikes\tc\n");
}

double number_after(const std::string& json, const std::string& key) {
  REQUIRE(contains(json, key));
  return std::stod(json.substr(json.find(key) + key.size() + 2));
}

}  // namespace

BACKEND_TEST("a model goes on from its checkpoint as if never stopped", "[cli]") {
  USING_EXEC;
  const Scratch scratch;
  for (const nn::Settings& settings : every_kind_of_model) {
    auto whole = small_trainer<Exec>(small_recipe(settings));
    whole.run(5);
    nn::save_checkpoint(scratch.path("model.h5"), whole);
    whole.run(6);
    auto resumed = small_trainer<Exec>(nn::read_recipe(scratch.path("model.h5")));
    nn::load_checkpoint(scratch.path("model.h5"), resumed);
    resumed.run(6);
    CHECK(resumed.steps_done() == 11);
    // Only kg's gradients are added with atomics, and only on a GPU.
    const bool exact = hopfuse::detail::is_host<Exec> || settings.at("model") != "kg";
    CHECK(distance(parameters_of(resumed), parameters_of(whole)) <= (exact ? 0 : 1e-4));
  }
}

BACKEND_TEST("train resumes and predicts from the command line, with its window", "[cli]") {
  USING_EXEC;
  const Scratch scratch;
  hopfuse::write_graph(Host(), scratch.path("g.h5"), small_dataset<Host>());
  const auto succeed = [&](const std::string& arguments) {
    Run done = run(scratch, concat(arguments, " --backend ", Exec::name()));
    INFO(done.errors);
    REQUIRE(done.status == 0);
    return done;
  };
  const Run whole = succeed("train gcn g.h5 --window -5,12 --seed 3 --epochs 8 --json -o whole.h5");
  CHECK_CONTAINS(whole.errors, "a split of 60 : 20 : 20 was drawn from seed 3");
  CHECK_CONTAINS(whole.errors, "epoch 8 of 8: loss");
  CHECK_CONTAINS(whole.out, "\"test_accuracy\"");
  succeed("train gcn g.h5 --window -5,12 --seed 3 --epochs 3 -o parts.h5");
  succeed("train gcn g.h5 --resume --epochs 8 -o parts.h5");
  CHECK(bytes_of(scratch.path("parts.h5")) == bytes_of(scratch.path("whole.h5")));

  auto inside = hopfuse::edges_between(Host(), small_dataset<Host>(), -5, 12);
  inside.labels = {};
  hopfuse::write_graph(Host(), scratch.path("inside.h5"), inside);
  succeed("predict whole.h5 g.h5 -o a.h5");
  succeed("predict whole.h5 inside.h5 -o b.h5");
  CHECK(read_array(scratch.path("a.h5"), "out").shape == std::vector<hsize_t>{60, 3});
  CHECK(bytes_of(scratch.path("a.h5")) == bytes_of(scratch.path("b.h5")));

  write_triples(scratch, "kg", "a\tlikes\tb\nb\tlikes\tc\n");
  CHECK_CONTAINS(succeed("train kg kg --steps 5 --hidden 4 --json -o kg.h5").out, "\"test_mrr\"");
  succeed("predict kg.h5 kg -o a.h5");
  CHECK(read_array(scratch.path("a.h5"), "out").shape == std::vector<hsize_t>{3, 4});
}

TEST_CASE("bad training ends with one line, and leaves the checkpoint whole", "[cli]") {
  const Scratch scratch;
  hopfuse::write_graph(Host(), scratch.path("g.h5"), small_dataset<Host>());
  hopfuse::write_graph(Host(), scratch.path("wide.h5"), small_dataset<Host>(8));
  write_triples(scratch, "kg", "a\tlikes\tb\nb\tlikes\tc\n");
  write_triples(scratch, "other", "b\tlikes\ta\nb\tlikes\tc\n");
  Hdf5File(scratch.path("later.h5")).integers("/", "hopfuse_model_format", {2});
  REQUIRE(run(scratch, "train sage g.h5 --epochs 2 -o model.h5").status == 0);
  REQUIRE(run(scratch, "train kg kg --steps 1 --hidden 4 -o kg.h5").status == 0);
  const std::string before = bytes_of(scratch.path("model.h5"));
  for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
           {"predict model.h5 wide.h5 -o out.h5",
            "the model takes 5 features for each node, but the data has 8"},
           {"predict g.h5 g.h5 -o out.h5", "g.h5: it is not a checkpoint"},
           {"predict later.h5 g.h5 -o out.h5", "a checkpoint of format 2"},
           {"predict kg.h5 other -o out.h5", "are not those of kg.h5"},
           {"predict model.h5 g.h5 -o model.h5", "would replace an input"},
           {"train gcn g.h5 --resume -o model.h5", "holds a sage model, not gcn"},
           {"train sage g.h5 --resume --hidden 9 -o model.h5", "cannot change on --resume"},
           {"train sage g.h5 --resume model.h5 --window 1,5", "cannot change on --resume"},
           {"train sage g.h5 --resume", "--resume needs a checkpoint"},
           {"train gcn g.h5 --replace", "--replace does not apply to gcn"},
           {"train kg g.h5", "kg needs a folder"},
           {"train kg kg --window 1,2", "triples have no times"}}) {
    check_refused(run(scratch, arguments), cause);
  }
  const Run diverged =
      run(scratch, "train sage g.h5 --learning-rate 1e25 --report-every 50 -o model.h5");
  CHECK(diverged.status == 2);
  CHECK_CONTAINS(diverged.errors, "the loss turned");
  CHECK(bytes_of(scratch.path("model.h5")) == before);
}

TEST_CASE("the default recipes reach the reference scores", "[accuracy]") {
  struct Reference {
    const char* model;
    const char* data;
    int seeds;
    double least;
  };
  const Scratch scratch;
  // The reference's mean less its margin.
  for (const Reference& reference : {Reference{"gcn", "nodes/cora.h5", 5, 0.805},
                                     {"nested-mean", "nodes/cora.h5", 5, 0.707},
                                     {"sage", "nodes/cora.h5", 2, 0.78},
                                     {"nested-mean", "nodes/amazon_photo.h5", 5, 0.852},
                                     {"kg", "kg/umls", 1, 0.706}}) {
    const auto path = shared_data(reference.data);
    if (!path) continue;
    double mean = 0;
    for (int seed = 0; seed < reference.seeds; ++seed) {
      const Run done =
          run(scratch, concat("train ", reference.model, ' ', std::filesystem::absolute(*path),
                              " --json --report-every 1000 --seed ", seed));
      mean += number_after(done.out,
                           reference.model == std::string("kg") ? "test_mrr" : "test_accuracy") /
              reference.seeds;
    }
    INFO(reference.model << " on " << reference.data);
    CHECK(mean >= reference.least);
  }
}

BACKEND_TEST("features past --device-memory stay on the host, with the same results", "[cli]") {
  USING_EXEC;
  const Scratch scratch;
  hopfuse::write_graph(Host(), scratch.path("g.h5"), small_dataset<Host>());
  const auto with = [&](const std::string& arguments) {
    return run(scratch, concat(arguments, " --backend ", Exec::name()));
  };
  check_refused(with("aggregate g.h5 --fanout 2 --device-memory lots -o a.h5"), "is not a size");
  check_refused(with("train gcn g.h5 --device-memory 1GB"), "applies only to the models");
  if (std::string(Exec::name()) != "Cuda") {
    return check_refused(with("aggregate g.h5 --fanout 2 --device-memory 1.5GiB -o a.h5"),
                         "applies only to a GPU");
  }
  for (const char* command : {"aggregate g.h5 --fanout 3,2", "train nested-mean g.h5 --epochs 5",
                              "train sage g.h5 --epochs 5"}) {
    REQUIRE(with(concat(command, " -o a.h5")).status == 0);
    CHECK_CONTAINS(with(concat(command, " --device-memory 0.4kB -o b.h5")).errors,
                   "stay in pinned host memory; 12 rows are cached");
    CHECK(bytes_of(scratch.path("a.h5")) == bytes_of(scratch.path("b.h5")));
  }
}
