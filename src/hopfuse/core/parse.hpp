#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace hopfuse::detail {

/// Empty unless all of the text is one decimal number that the type can hold.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

}  // namespace hopfuse::detail
