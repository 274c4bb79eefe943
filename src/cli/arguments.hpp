#pragma once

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

struct Aggregate {
  Input input;
  std::vector<int> fanouts;
  std::string reduce = "mean";
  std::string roots = "all";
  std::uint64_t seed = 0;
  bool replace = false;
  bool save_samples = false;
};

struct Arguments {
  std::variant<Info, Generate, Convert, Aggregate> command;
  std::string output;
  /// Empty for the fastest that the build has.
  std::string backend;
};

/// Empty if help or the version was asked for and printed. Throws hopfuse::Error for bad arguments.
std::optional<Arguments> parse_arguments(int argc, const char* const* argv);

/// The words between commas.
std::vector<std::string> split_list(const std::string& list);

}  // namespace cli
