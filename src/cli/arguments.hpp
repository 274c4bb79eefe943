#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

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

/// A flag's choices, in the order of the library's enumerators.
using Choices = std::vector<std::string>;
inline const Choices reduce_names{"mean", "sum", "max"};
inline const Choices time_order_names{"before", "at-or-before", "after", "at-or-after"};
inline const Choices norm_names{"none", "mean", "gcn"};
inline const Choices order_names{"none",   "degree-desc", "degree-asc", "reverse",
                                 "random", "rcm",         "community"};
inline const Choices algorithm_names{"auto", "row", "binned", "split", "strassen"};

template <class Enum>
Enum chosen(const Choices& choices, const std::string& name) {
  return static_cast<Enum>(std::find(choices.begin(), choices.end(), name) - choices.begin());
}

struct Arguments {
  std::variant<Info, Generate, Convert, Aggregate, Sample, Propagate> command;
  std::string output;
  /// Empty for the fastest that the build has.
  std::string backend;
};

/// Empty if help or the version was asked for and printed. Throws hopfuse::Error for bad arguments.
std::optional<Arguments> parse_arguments(int argc, const char* const* argv);

/// The words between commas.
std::vector<std::string> split_list(const std::string& list);

}  // namespace cli
