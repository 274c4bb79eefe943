#pragma once
// A command's results on standard output, as a table or as JSON.

#include <string>
#include <vector>

#include "hopfuse/core/error.hpp"

namespace cli {

struct Fact {
  std::string key;
  std::string json;
  std::string text;
};

template <class Number>
Fact number(const std::string& key, const Number& value) {
  return {key, hopfuse::detail::concat(value), hopfuse::detail::concat(value)};
}

inline Fact flag(const std::string& key, bool value) {
  return {key, value ? "true" : "false", value ? "yes" : "no"};
}

/// Of the program's own, so it needs no escapes.
inline Fact word(const std::string& key, const std::string& value) {
  return {key, '"' + value + '"', value};
}

void print_facts(std::vector<Fact> facts, bool as_json);

}  // namespace cli
