#include "hopfuse/nn/recipe.hpp"

#include <charconv>
#include <cmath>
#include <sstream>

#include "hopfuse/core/names.hpp"
#include "hopfuse/core/parse.hpp"

namespace hopfuse::nn {
namespace {

using namespace detail;

constexpr int max_hidden = 1 << 16;
constexpr int max_batch = 1 << 24;
constexpr std::int64_t max_length = 1'000'000'000;

template <class Number>
struct Bounded {
  Number& value;
  Number least;
  Number most;
};

template <class Number>
Bounded<Number> between(Number& value, std::common_type_t<Number> least,
                        std::common_type_t<Number> most) {
  return {value, least, most};
}

template <class Enum>
struct Named {
  Enum& value;
  const Names& names;
};

template <class Enum>
Named<Enum> named(Enum& value, const Names& names) {
  return {value, names};
}

/// Calls visit(name, field) for each setting that applies to the model.
template <class Visit>
void for_each_setting(Recipe& recipe, const Visit& visit) {
  const bool gcn = recipe.model == ModelKind::gcn;
  const bool kg = recipe.model == ModelKind::kg;
  visit("hidden", between(recipe.hidden, 1, max_hidden));
  visit("dropout", between(recipe.dropout, 0, 0.999));
  visit("optimizer", named(recipe.adam.optimizer, optimizer_names));
  visit("learning-rate", between(recipe.adam.learning_rate, 0, 1e30));
  visit("weight-decay", between(recipe.adam.weight_decay, 0, 1e30));
  visit("seed", between(recipe.seed, 0, UINT64_MAX));
  visit(kg ? "steps" : "epochs", between(kg ? recipe.steps : recipe.epochs, 0, max_length));
  visit("inputs", between(recipe.inputs, 0, max_nodes));
  visit("outputs", between(recipe.outputs, 0, max_nodes));
  if (gcn) {
    visit("scale-features", named(recipe.scaling, scaling_names));
    visit("algorithm", named(recipe.algorithm, algorithm_names));
    visit("order", named(recipe.order, order_names));
  } else {
    visit("batch-size", between(recipe.batch_size, 1, max_batch));
    visit("fanout", recipe.fanouts);
    visit("replace", recipe.replace);
  }
  if (kg) {
    visit("loss", named(recipe.loss, loss_names));
    visit("negatives", between(recipe.negatives, 1, max_hidden));
    return;
  }
  visit("window", recipe.window);
  visit("time-scale", between(recipe.time_scale, 0, INT64_MAX));
  if (gcn) return;
  visit("weighted", recipe.weighted);
  visit("latest", recipe.latest);
  visit("time-order", recipe.time_order);
}

template <class Number>
std::string text_of(Number value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

template <class Number>
std::string text_of(const std::vector<Number>& values) {
  Names words;
  for (const Number value : values) words.push_back(text_of(value));
  return listed(words, ",");
}

template <class Number>
std::string text_of(const Bounded<Number>& field) {
  return text_of(field.value);
}
template <class Enum>
std::string text_of(const Named<Enum>& field) {
  return field.names.at(static_cast<int>(field.value));
}
std::string text_of(bool value) { return value ? "yes" : "no"; }
std::string text_of(const std::optional<TimeOrder>& order) {
  return order ? time_order_names.at(static_cast<int>(*order)) : "";
}
std::string text_of(const std::optional<std::pair<Time, Time>>& window) {
  return window ? text_of(std::vector{window->first, window->second}) : "";
}

template <class Number>
void parse(const std::string& text, const Bounded<Number>& field) {
  const std::optional<Number> number = parse_number<Number>(text);
  require(number && *number >= field.least && *number <= field.most, "is not a ",
          std::is_integral_v<Number> ? "whole " : "", "number from ", field.least, " to ",
          field.most);
  field.value = *number;
}

template <class Enum>
void parse(const std::string& text, const Named<Enum>& field) {
  require(std::count(field.names.begin(), field.names.end(), text) > 0, "is not one of ",
          listed(field.names, "|"));
  field.value = chosen<Enum>(field.names, text);
}

template <class Number>
void parse(const std::string& text, std::vector<Number>& values) {
  values.clear();
  std::istringstream words(text);
  for (std::string word; std::getline(words, word, ',');) {
    using Limits = std::numeric_limits<Number>;
    parse(word, between(values.emplace_back(), Limits::min(), Limits::max()));
  }
}

void parse(const std::string& text, bool& value) { parse(text, named(value, {"no", "yes"})); }

void parse(const std::string& text, std::optional<TimeOrder>& order) {
  if (!text.empty()) parse(text, named(order.emplace(), time_order_names));
}

void parse(const std::string& text, std::optional<std::pair<Time, Time>>& window) {
  std::vector<Time> ends;
  parse(text, ends);
  if (ends.empty()) return;
  require(ends.size() == 2 && ends[0] <= ends[1], "is not a start and an end, in that order");
  window = {ends[0], ends[1]};
}

template <class Field>
void parse_setting(const Settings& settings, const std::string& name, Field&& field) {
  const auto setting = settings.find(name);
  if (setting == settings.end()) return;
  try {
    parse(setting->second, field);
  } catch (const Error& error) {
    fail("--", name, ": '", setting->second, "' ", error.what());
  }
}

}  // namespace

Recipe::Recipe(ModelKind kind, Loss kg_loss) : model(kind), loss(kg_loss) {
  if (kind == ModelKind::sage || kind == ModelKind::gcn) {
    const bool sage = kind == ModelKind::sage;
    hidden = sage ? 64 : 16;
    epochs = sage ? 100 : 200;
    dropout = 0.5;
    adam = {Optimizer::adam, 0.01, 5e-4};
    fanouts = {25, 10};
    // It costs a few products, and training does hundreds.
    order = NodeOrder::community;
  } else if (kind == ModelKind::kg && loss == Loss::logistic) {
    adam = {Optimizer::adamw, 3e-4, 1e-4};
    steps = 6000;
    negatives = 64;
  } else if (kind == ModelKind::kg) {
    adam.weight_decay = 1e-4;
    dropout = 0.3;
  }
}

Selection Recipe::selection(const Fanouts& hops, const Seed& step_seed) const {
  Selection rule{hops, step_seed, replace, weighted};
  rule.time.order = time_order;
  rule.time.latest = latest;
  return rule;
}

Settings settings_of(const Recipe& recipe) {
  Recipe fields = recipe;
  Settings settings{{"model", text_of(named(fields.model, model_names))}};
  for_each_setting(fields,
                   [&](const char* name, const auto& field) { settings[name] = text_of(field); });
  return settings;
}

Recipe recipe_of(const Settings& settings) {
  require(settings.count("model") > 0, "the settings name no model");
  ModelKind kind{};
  Loss loss{};
  parse_setting(settings, "model", named(kind, model_names));
  parse_setting(settings, "loss", named(loss, loss_names));
  Recipe recipe(kind, loss);
  const Settings known = settings_of(recipe);
  for (const auto& setting : settings) {
    require(known.count(setting.first) > 0, "--", setting.first, " does not apply to ",
            known.at("model"));
  }
  for_each_setting(recipe,
                   [&](const char* name, auto&& field) { parse_setting(settings, name, field); });
  const Fanouts fanouts(recipe.fanouts);
  const bool has_all = std::count(recipe.fanouts.begin(), recipe.fanouts.end(), all_neighbors) > 0;
  require(kind != ModelKind::sage || fanouts.hops() == 2,
          "--fanout: sage has two layers, and needs two fanouts");
  require(kind != ModelKind::kg || !has_all,
          "--fanout: kg lists the rows that it updates, and needs fixed fanouts");
  return recipe;
}

}  // namespace hopfuse::nn
