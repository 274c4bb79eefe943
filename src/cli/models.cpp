#include "cli/models.hpp"

#include <filesystem>

#include "cli/times.hpp"
#include "hopfuse/dist/trainer.hpp"
#include "hopfuse/io/host.hpp"

namespace cli {

using namespace hopfuse::detail;
namespace nn = hopfuse::nn;

template <class Exec>
LoadedModel<Exec>::LoadedModel(const Exec& exec, const Context& context, const Input& input,
                               nn::Recipe recipe, const SelectionFlags* flags,
                               const std::string& checkpoint) {
  const bool trains = flags != nullptr;
  const bool samples_nodes =
      recipe.model == nn::ModelKind::nested_mean || recipe.model == nn::ModelKind::sage;
  require(!context.arguments.partition || recipe.model == nn::ModelKind::nested_mean,
          "--partition applies only to the model nested-mean");
  require(!input.options.device_memory || samples_nodes,
          "--device-memory applies only to the models nested-mean and sage");
  if (recipe.model == nn::ModelKind::kg) {
    require(!trains || !(flags->window || !flags->time_unit.empty() || !flags->time_from.empty()),
            "triples have no times, so --window, --time-unit and --time-from do not apply to kg");
    load_triples(exec, input, recipe, checkpoint);
  } else {
    Input as_float = input;
    as_float.options.precision = hopfuse::Precision::float32;
    as_float.options.host_features = samples_nodes;
    const bool weighs = recipe.weighted || recipe.model == nn::ModelKind::gcn;
    const bool times = recipe.window || recipe.latest || recipe.time_order ||
                       (trains && time_flag(*flags) != nullptr);
    const auto file =
        load(exec, context, as_float,
             {true, trains, weighs, times, recipe.weighted, !trains && context.ranks.rank() == 0});
    require_features(input, file);
    if (trains) {
      const auto window = window_of(*flags, time_scale_for(exec, context, input, *flags, file, {}));
      if (window) {
        const std::pair ends(window->start(), window->end());
        require(
            checkpoint.empty() || (recipe.window == ends && recipe.time_scale == file.time_scale),
            "--window differs from that of ", checkpoint, ", and cannot change on --resume");
        recipe.window = ends;
      }
    }
    at_place(input.path, [&] {
      using hopfuse::dist::Holding;
      trainer = hopfuse::dist::make_trainer(
          exec, context.ranks, file,
          context.arguments.partition ? Holding::own_rows : Holding::everything, recipe,
          trains ? nn::Use::training : nn::Use::prediction);
    });
    node_names = file.node_names;
    drew_split = trains && nn::lacks_masks(file, context.ranks);
    if (!checkpoint.empty()) nn::load_checkpoint(checkpoint, *trainer);
    if (const auto& ends = trainer->recipe().window;
        ends && trainer->recipe().time_scale == file.time_scale) {
      note_if_far(exec, context, file, hopfuse::Window(ends->first, ends->second), {});
    }
    say_direction(exec, context, input, file.graph);
  }
}

template <class Exec>
void LoadedModel<Exec>::load_triples(const Exec& exec, const Input& input, const nn::Recipe& recipe,
                                     const std::string& checkpoint) {
  const hopfuse::ReadOptions& options = input.options;
  require(!options.undirected && !options.reverse && !options.header && !options.names &&
              !options.follow_links && options.columns.empty() &&
              (options.adjacency + options.features + options.labels).empty(),
          "kg reads a folder of triples, so the flags for reading a graph do not apply");
  std::error_code ignored;
  require(std::filesystem::is_directory(input.path, ignored), input.path,
          ": kg needs a folder with train.txt, valid.txt and test.txt");
  hopfuse::KnowledgeGraph knowledge = hopfuse::read_triples(input.path);
  at_place(input.path, [&] { trainer.emplace(exec, nn::facts_of(exec, knowledge), recipe); });
  node_names = std::move(knowledge.entities);
  relation_names = std::move(knowledge.relations);
  if (checkpoint.empty()) return;
  for (const auto& [dataset, names] :
       {std::pair("/node_names", &node_names), std::pair("/relation_names", &relation_names)}) {
    const std::vector<std::string> stored = nn::read_names(checkpoint, dataset);
    require(stored.empty() || stored == *names, input.path,
            ": its entities or relations, in their order of appearance, are not those of ",
            checkpoint);
  }
  nn::load_checkpoint(checkpoint, *trainer);
}

template <class Exec>
void LoadedModel<Exec>::save(hopfuse::dist::SharedOutput output) const {
  if (hopfuse::OutputFile* const file = output.file()) {
    nn::write_checkpoint(*file, *trainer);
    if (!relation_names.empty()) {
      file->write_strings("/node_names", node_names);
      file->write_strings("/relation_names", relation_names);
    }
  }
  output.commit();
}

template <class Exec>
void run(const Exec& exec, const Context& context, const Predict& predict) {
  require(predict.input.options.labels.empty(), "--labels does not apply to predict");
  auto output = open_output(context, predict.input, predict.model);
  LoadedModel<Exec> model(exec, context, predict.input, nn::read_recipe(predict.model), nullptr,
                          predict.model);
  const auto out = model.trainer->predict();
  output.write(exec, "/out", out);
  write_names(output, model.node_names);
  output.commit();
  say_written(context,
              concat(context.ranks.sum(static_cast<std::int64_t>(out.extent(0))), " x ",
                     out.extent(1), ", computed"),
              Exec::name());
}

#define HOPFUSE_INSTANTIATE(Exec)    \
  template struct LoadedModel<Exec>; \
  template void run(const Exec&, const Context&, const Predict&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace cli
