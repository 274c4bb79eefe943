#pragma once
// Flags whose values are read by us, and not by CLI11.

#include <CLI/CLI.hpp>

#include "hopfuse/core/error.hpp"
#include "hopfuse/core/parse.hpp"

namespace cli {

/// Strict, where CLI11 would read 010 as octal and wrap -1 round.
template <class Integer>
Integer parse_integer(const std::string& flag, const std::string& text, const char* expected) {
  const std::optional<Integer> value = hopfuse::detail::parse_number<Integer>(text);
  if (!value) hopfuse::detail::fail(flag, ": '", text, "' is not ", expected);
  return *value;
}

/// Such as 500M, 1.5GB or 40GiB.
std::size_t parse_size(const std::string& flag, const std::string& text);

using Setter = std::function<void(const std::string&)>;

Setter assign_to(std::string& target);

CLI::Option* add_parsed(CLI::App& app, const std::string& flag, const std::string& type,
                        const Setter& set, const std::string& help);

/// In any letter case.
CLI::Option* add_choice(CLI::App& app, const std::string& flag,
                        const std::vector<std::string>& choices, const Setter& set,
                        const std::string& help);

}  // namespace cli
