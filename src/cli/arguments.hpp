#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "hopfuse/core/names.hpp"
#include "hopfuse/io/read_options.hpp"

namespace cli {

struct Input {
  std::string path;
  hopfuse::ReadOptions options;
};

struct Info {
  Input input;
  bool json = false;
};

struct Generate {
  std::string like;
  double scale = 1;
  std::string ids = "shuffled";
  std::uint64_t seed = 0;
};

struct Convert {
  Input input;
};

struct SelectionFlags {
  std::vector<int> fanouts;
  std::string roots = "all";
  std::uint64_t seed = 0;
  bool replace = false;
  bool weighted = false;
  std::optional<std::string> window;
  bool latest = false;
  /// Each is empty unless it was given.
  std::string time_order;
  std::string time_from;
  std::string time_unit;
};

struct Aggregate {
  Input input;
  SelectionFlags selection;
  std::string reduce = "mean";
  bool save_samples = false;
};

struct Sample {
  Input input;
  SelectionFlags selection;
  bool blocks = false;
};

struct Propagate {
  Input input;
  std::string norm = "none";
  std::string reduce = "sum";
  std::string order = "none";
  std::string algorithm = "auto";
};

struct Train {
  Input input;
  /// The model, and the flags that a recipe reads for itself, by name.
  std::map<std::string, std::string> settings;
  /// Without its fanouts, roots and seed.
  SelectionFlags selection;
  /// Empty to resume from the output.
  std::optional<std::string> resume;
  std::optional<std::int64_t> report_every;
  bool json = false;
};

struct Predict {
  std::string model;
  Input input;
};

struct Arguments {
  std::variant<Info, Generate, Convert, Aggregate, Sample, Propagate, Train, Predict> command;
  std::string output;
  /// Empty for the fastest that the build has.
  std::string backend;
  bool partition = false;
};

/// Empty if help or the version was asked for and printed. Throws hopfuse::Error for bad arguments.
std::optional<Arguments> parse_arguments(int argc, const char* const* argv);

/// The words between commas.
std::vector<std::string> split_list(const std::string& list);

}  // namespace cli
