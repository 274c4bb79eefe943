#include <chrono>
#include <iomanip>

#include "cli/models.hpp"
#include "cli/report.hpp"
#include "cli/times.hpp"

namespace cli {
namespace {

using namespace hopfuse::detail;
namespace nn = hopfuse::nn;
using Clock = std::chrono::steady_clock;

constexpr std::int64_t reports_by_default = 10;

/// On --resume the recipe is the checkpoint's, and only its length may change.
nn::Recipe choose_recipe(const Train& train, const std::string& checkpoint) {
  nn::Settings given = train.settings;
  const SelectionFlags& flags = train.selection;
  if (flags.replace) given["replace"] = "yes";
  if (flags.weighted) given["weighted"] = "yes";
  if (flags.latest) given["latest"] = "yes";
  if (!flags.time_order.empty()) given["time-order"] = flags.time_order;
  const nn::Recipe asked = nn::recipe_of(given);
  if (checkpoint.empty()) return asked;
  nn::Settings stored = nn::settings_of(nn::read_recipe(checkpoint));
  const nn::Settings spelled = nn::settings_of(asked);
  require(stored["model"] == spelled.at("model"), checkpoint, " holds a ", stored["model"],
          " model, not ", spelled.at("model"));
  for (const auto& setting : given) {
    const std::string& name = setting.first;
    if (name == "epochs" || name == "steps") stored[name] = spelled.at(name);
    require(stored[name] == spelled.at(name), "--", name, " is ", setting.second, ", but ",
            checkpoint, " was trained with '", stored[name], "', which cannot change on --resume");
  }
  return nn::recipe_of(stored);
}

/// Runs up to a step, in pieces of about a tenth of a second, so that progress shows and a loss
/// that is NaN stops it soon. Returns the mean loss.
template <class Exec>
double run_until(const Context& context, nn::Trainer<Exec>& trainer, std::int64_t last) {
  const std::int64_t first = trainer.steps_done();
  double sum = 0;
  for (std::int64_t piece = 1; trainer.steps_done() < last;) {
    const Clock::time_point start = Clock::now();
    const std::int64_t steps = std::min(piece, last - trainer.steps_done());
    trainer.run(steps);
    sum += trainer.take_loss() * static_cast<double>(steps);
    if (context.ranks.any(Clock::now() - start < std::chrono::milliseconds(50))) piece *= 4;
    report(context.terminal.progress(), "training", static_cast<double>(trainer.steps_done()),
           static_cast<double>(trainer.total_steps()));
  }
  trainer.require_finite();
  return sum / static_cast<double>(last - first);
}

}  // namespace

template <class Exec>
void run(const Exec& exec, const Context& context, const Train& train) {
  const std::string& path = context.arguments.output;
  const std::string checkpoint = !train.resume ? "" : train.resume->empty() ? path : *train.resume;
  require(!train.resume || !checkpoint.empty(),
          "--resume needs a checkpoint: its own, or that of -o");
  const nn::Recipe asked = choose_recipe(train, checkpoint);
  check_rule(train.selection);
  if (!path.empty()) open_output(context, train.input);
  LoadedModel<Exec> model(exec, context, train.input, asked, &train.selection, checkpoint);
  nn::Trainer<Exec>& trainer = *model.trainer;
  const nn::Recipe& recipe = trainer.recipe();
  const bool kg = recipe.model == nn::ModelKind::kg;
  const bool scaled = recipe.model == nn::ModelKind::gcn && recipe.scaling == nn::Scaling::always;
  if (model.drew_split) {
    context.terminal.say(concat(
        "the graph has no masks, so a split of 60 : 20 : 20 was drawn from seed ", recipe.seed));
  }
  if (scaled)
    context.terminal.say(
        "each row of features is scaled to sum 1; --scale-features no keeps them as they are");

  const std::int64_t unit = kg ? 1 : trainer.steps_per_epoch();
  const std::int64_t total = trainer.total_steps();
  const std::int64_t interval = unit * train.report_every.value_or(std::max<std::int64_t>(
                                           total / unit / reports_by_default, 1));
  std::vector<Fact> facts{word("model", train.settings.at("model"))};
  std::optional<double> loss;
  std::optional<nn::Scores> validation;
  do {
    if (trainer.steps_done() < total) {
      loss = run_until(context, trainer,
                       std::min(total, (trainer.steps_done() / interval + 1) * interval));
    }
    if (!path.empty()) model.save(open_output(context, train.input));
    validation = trainer.evaluate(nn::Split::validation);
    std::string line =
        concat(kg ? "step " : "epoch ", trainer.steps_done() / unit, " of ", total / unit);
    if (loss) line += concat(": loss ", std::setprecision(4), *loss);
    if (!validation->empty())
      line += concat(", validation ", validation->front().first, ' ', std::setprecision(4),
                     validation->front().second);
    context.terminal.say(line);
  } while (trainer.steps_done() < total);

  facts.push_back(number("steps", trainer.steps_done()));
  if (loss) facts.push_back(number("loss", *loss));
  if (!kg) facts.push_back(word("split", model.drew_split ? "drawn" : "given"));
  if (recipe.model == nn::ModelKind::gcn) facts.push_back(flag("scaled_features", scaled));
  for (const auto& [name, score] : *validation) facts.push_back(number("val_" + name, score));
  for (const auto& [name, score] : trainer.evaluate(nn::Split::test))
    facts.push_back(number("test_" + name, score));
  context.terminal.clear();
  if (context.ranks.rank() == 0) print_facts(facts, train.json);
}

#define HOPFUSE_INSTANTIATE(Exec) template void run(const Exec&, const Context&, const Train&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace cli
