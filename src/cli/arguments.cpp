#include "cli/arguments.hpp"

#include "cli/flag_values.hpp"
#include "cli/version.hpp"

namespace cli {
namespace {

using namespace hopfuse::detail;

void add_seed(CLI::App& app, std::uint64_t& seed) {
  add_parsed(
      app, "--seed", "N",
      [&seed](const std::string& text) {
        seed = parse_integer<std::uint64_t>("--seed", text, "a whole number from 0 to 2^64 - 1");
      },
      "The same seed gives the same draws on every backend (default: 0)");
}

void add_input(CLI::App& app, Input& input) {
  hopfuse::ReadOptions& options = input.options;
  app.add_option("GRAPH", input.path,
                 "HDF5, Matrix Market, an edge list (plain or gzip), or a folder of triples")
      ->required()
      ->type_name("");
  for (CLI::Option* option : {
           app.add_flag("--undirected", options.undirected,
                        "Add the reverse of each edge that lacks one"),
           app.add_flag(
               "--reverse", options.reverse,
               "Turn every edge round; by default a node reads from the sources of its edges"),
           app.add_option(
                  "--features", options.features,
                  "A path inside GRAPH, FILE:PATH for other HDF5, or a table with a row per node")
               ->type_name("PATH"),
           app.add_option("--labels", options.labels, "Given as --features is")->type_name("PATH"),
           app.add_option("--adjacency", options.adjacency,
                          "The graph's path, in an HDF5 file that holds several")
               ->type_name("PATH"),
           app.add_flag("--follow-links", options.follow_links,
                        "Let HDF5 links and external storage lead to other files"),
           add_parsed(
               app, "--columns", "LIST",
               [&options](const std::string& text) { options.columns = split_list(text); },
               "An edge list's columns, from source,target,weight,time; - skips one"),
           app.add_flag("--header", options.header,
                        "An edge list's first row is a header, though it looks like an edge"),
           app.add_flag("--names", options.names,
                        "An edge list's ids are names, though they look like numbers"),
       }) {
    option->group("Reading the graph");
  }
}

void add_precision(CLI::App& app, hopfuse::ReadOptions& options,
                   const std::vector<std::string>& choices) {
  using hopfuse::Precision;
  add_choice(
      app, "--precision", choices,
      [&options](const std::string& text) {
        options.precision = text == "float"    ? Precision::float32
                            : text == "double" ? Precision::float64
                                               : Precision::bfloat16;
      },
      "How features are stored (default: double if the file's type needs it, else float)");
}

void add_device_memory(CLI::App& app, hopfuse::ReadOptions& options) {
  add_parsed(
      app, "--device-memory", "SIZE",
      [&options](const std::string& text) {
        options.device_memory = parse_size("--device-memory", text);
      },
      "What features may take of a GPU, such as 20GB; larger ones stay on the host, with a cache");
}

void add_rule(CLI::App& app, SelectionFlags& flags) {
  app.add_flag("--replace", flags.replace, "Sample with replacement");
  app.add_flag("--weighted", flags.weighted, "Draw edges in proportion to their weights");
  for (CLI::Option* option : {
           add_parsed(
               app, "--window", "START,END",
               [&flags](const std::string& text) { flags.window = text; },
               "Only edges from START to just before END: the graph's own numbers, or dates"),
           add_choice(app, "--time-unit", {"s", "ms", "us", "ns"}, assign_to(flags.time_unit),
                      "What the graph's times count since 1970, for comparing them with dates"),
           add_choice(app, "--time-order", time_order_names, assign_to(flags.time_order),
                      "When an edge must be, relative to its node's time (default: before)"),
           add_choice(app, "--time-from", {"edge", "root"}, assign_to(flags.time_from),
                      "Whose time the next hop compares with (default: edge)"),
           app.add_flag("--latest", flags.latest, "Take the newest edges in place of a draw"),
       }) {
    option->group("Selecting by time");
  }
}

void add_selection(CLI::App& app, SelectionFlags& flags) {
  const auto set_fanouts = [&flags](const std::string& text) {
    for (const std::string& word : split_list(text)) {
      flags.fanouts.push_back(
          parse_integer<int>("--fanout", word, "a whole number from -1 to 4096"));
    }
  };
  add_parsed(app, "--fanout", "K1,K2", set_fanouts,
             "Neighbours for each of 1 to 4 hops, from the root outwards: 0 to 4096, or -1 for all")
      ->required();
  app.add_option("--roots", flags.roots,
                 "Every node (the default), a list of ids or names, or a file with one a line, and "
                 "optionally its time")
      ->type_name("all|3,7,9|FILE");
  add_seed(app, flags.seed);
  add_rule(app, flags);
}

void add_aggregate_options(CLI::App& app, Aggregate& aggregate) {
  add_selection(app, aggregate.selection);
  add_choice(app, "--reduce", reduce_names, assign_to(aggregate.reduce),
             "Applied at every hop (default: mean)");
  app.add_flag("--save-samples", aggregate.save_samples, "Also write what hopfuse sample would");
  add_device_memory(app, aggregate.input.options);
  add_precision(app, aggregate.input.options, {"float", "double", "bfloat16"});
}

void add_propagate_options(CLI::App& app, Propagate& propagate) {
  add_choice(
      app, "--norm", norm_names, assign_to(propagate.norm),
      "mean divides a row by its edges; gcn adds self loops and scales both sides (default: none)");
  add_choice(app, "--reduce", {"sum", "max"}, assign_to(propagate.reduce),
             "Of the weighted rows (default: sum)");
  add_choice(app, "--order", order_names, assign_to(propagate.order),
             "The order of the work; the output keeps the input's (default: none)");
  add_choice(app, "--algorithm", algorithm_names, assign_to(propagate.algorithm),
             "How rows are spread over the processors (default: auto)");
  add_precision(app, propagate.input.options, {"float", "double", "bfloat16"});
}

void add_train_options(CLI::App& app, Train& train) {
  const auto setting = [&train](const std::string& name) -> Setter {
    return [&train, name](const std::string& text) { train.settings[name] = text; };
  };
  add_choice(app, "MODEL", model_names, setting("model"), "The model; each has its own defaults")
      ->required();
  add_input(app, train.input);
  app.add_flag("--json", train.json, "Print the scores as JSON");
  app.add_option(
         "--resume",
         [&train](const CLI::results_t& words) {
           return (train.resume = words.empty() ? "" : words[0]).has_value();
         },
         "Go on from a checkpoint: by default that of -o")
      ->expected(0, 1)
      ->type_name("[MODEL.h5]");
  add_parsed(
      app, "--report-every", "N",
      [&train](const std::string& text) {
        train.report_every = parse_integer<int>("--report-every", text, "a whole number from 1");
        require(*train.report_every >= 1, "--report-every: '", text,
                "' is not a whole number from 1");
      },
      "Epochs, or for kg steps, between validation scores and checkpoints (default: a tenth)");
  for (const auto& [name, type, help] : std::vector<std::array<std::string, 3>>{
           {"seed", "N", "The same seed gives the same weights, batches and samples (default: 0)"},
           {"epochs", "N", "How long to train; not for kg"},
           {"steps", "N", "How long to train kg"},
           {"hidden", "N", "The width of the hidden layer, and of kg's embeddings"},
           {"dropout", "P", "The share of entries that are dropped"},
           {"learning-rate", "R", "Adam's step size"},
           {"weight-decay", "D", "An L2 penalty under adam, and a direct decay under adamw"},
           {"batch-size", "N", "Nodes or triples in a step; not for gcn"},
           {"fanout", "K1,K2", "Neighbours for each hop, from the root outwards; not for gcn"},
           {"negatives", "N", "The wrong answers that each of kg's queries meets"}}) {
    add_parsed(app, "--" + name, type, setting(name), help)->group("The recipe");
  }
  for (const auto& [name, names, help] : std::vector<std::tuple<std::string, Names, std::string>>{
           {"optimizer", optimizer_names, "How weights decay"},
           {"loss", loss_names, "kg's loss; logistic also sets the rest of FuseSampleAgg's recipe"},
           {"scale-features", scaling_names,
            "Whether gcn scales rows to sum 1 (default: if none is negative)"},
           {"algorithm", algorithm_names, "For gcn, as in propagate"},
           {"order", order_names, "For gcn, as in propagate (default: community)"}}) {
    add_choice(app, "--" + name, names, setting(name), help)->group("The recipe");
  }
  add_rule(app, train.selection);
  add_device_memory(app, train.input.options);
}

}  // namespace

std::optional<Arguments> parse_arguments(int argc, const char* const* argv) {
  CLI::App app("Samples a graph's neighbours and aggregates their features in one pass.",
               "hopfuse");
  app.set_version_flag("--version", "hopfuse " HOPFUSE_VERSION);
  app.get_formatter()->column_width(38);
  app.footer("Run hopfuse COMMAND --help for a command's options. Bad input ends with status 2.");
  app.require_subcommand(0, 1);
  Arguments arguments;
  const auto add_backend = [&](CLI::App& to) {
    add_choice(to, "--backend", {"serial", "openmp", "cuda"}, assign_to(arguments.backend),
               "Default: the fastest that this build has");
  };
  add_backend(app);
  const auto add_command = [&](const char* name, const char* help, const char* example,
                               auto& command, bool writes) -> CLI::App& {
    CLI::App& added = *app.add_subcommand(name, help);
    added.group("Commands")->footer(std::string("Example:\n  hopfuse ") + name + " " + example);
    added.callback([&arguments, &command] { arguments.command = command; });
    if (writes) {
      added
          .add_option("-o,--output", arguments.output,
                      "The HDF5 file to write; an older one is replaced only on success")
          ->required()
          ->type_name("OUT.h5");
    }
    add_backend(added);
    return added;
  };

  Info info;
  CLI::App& info_app =
      add_command("info", "Tell what a graph file holds", "cora.h5 --json", info, false);
  info_app.add_flag("--json", info.json, "Print JSON");
  add_input(info_app, info.input);

  Generate generate;
  CLI::App& generate_app = add_command("generate", "Draw a graph shaped like a published data set",
                                       "--like products --scale 0.1 -o graph.h5", generate, true);
  generate_app.add_option("--like", generate.like, "arxiv, reddit, products, retail or wikikg2")
      ->required()
      ->type_name("SHAPE");
  generate_app.add_option("--scale", generate.scale, "Multiplies the number of nodes (default: 1)")
      ->type_name("S");
  add_choice(generate_app, "--ids", {"shuffled", "clustered"}, assign_to(generate.ids),
             "Whether communities have consecutive ids (default: shuffled)");
  add_seed(generate_app, generate.seed);

  Convert convert;
  CLI::App& convert_app =
      add_command("convert", "Rewrite a graph in hopfuse's own format, which loads fastest",
                  "edges.csv --columns source,target,time -o graph.h5", convert, true);
  add_precision(convert_app, convert.input.options, {"float", "double"});
  add_input(convert_app, convert.input);

  Aggregate aggregate;
  CLI::App& aggregate_app = add_command(
      "aggregate", "Sample neighbours and reduce their features; writes /roots and /out",
      "cora.h5 --fanout 15,10 -o out.h5", aggregate, true);
  add_aggregate_options(aggregate_app, aggregate);
  add_input(aggregate_app, aggregate.input);

  Sample sample;
  CLI::App& sample_app = add_command(
      "sample", "Sample neighbours; writes /roots and /hop1, /hop2, ..., padded with -1",
      "edges.csv --fanout 10,10 --window 2024-01-01,2024-07-01 -o samples.h5", sample, true);
  add_selection(sample_app, sample.selection);
  sample_app.add_flag("--blocks", sample.blocks,
                      "Write /block1, /block2, ... instead: a renumbered CSR graph for each hop");
  add_input(sample_app, sample.input);

  Propagate propagate;
  CLI::App& propagate_app =
      add_command("propagate", "Multiply the features by the graph's matrix; writes /out",
                  "cora.h5 --norm gcn -o out.h5", propagate, true);
  add_propagate_options(propagate_app, propagate);
  add_input(propagate_app, propagate.input);

  Train train;
  CLI::App& train_app = add_command("train", "Train a model, and print its scores",
                                    "gcn cora.h5 --json -o model.h5", train, true);
  train_app.get_option("--output")->required(false)->type_name("MODEL.h5");
  add_train_options(train_app, train);

  Predict predict;
  CLI::App& predict_app =
      add_command("predict", "Apply a checkpoint; writes /out: class scores, or entity embeddings",
                  "model.h5 cora.h5 -o out.h5", predict, true);
  predict_app.add_option("MODEL.h5", predict.model, "A checkpoint from hopfuse train")
      ->required()
      ->type_name("");
  add_input(predict_app, predict.input);
  add_device_memory(predict_app, predict.input.options);

  for (CLI::App* command :
       {&aggregate_app, &sample_app, &propagate_app, &train_app, &predict_app}) {
    command->add_flag("--partition", arguments.partition,
                      "Under mpirun or srun, each rank holds only its own rows and features");
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    fail(error.what(), " (see --help)");
  }
  if (app.get_subcommands().empty())
    fail(
        "a command is needed: info, generate, convert, aggregate, sample, propagate, train or "
        "predict (see "
        "--help)");
  return arguments;
}

}  // namespace cli
