#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hopfuse::detail {

using Fields = std::vector<std::string_view>;

/// Stands for any run of spaces and tabs.
inline constexpr char blank_separator = ' ';
/// The whole line is one field.
inline constexpr char no_separator = '\n';

/// `text` starts at a line's first character that is not blank.
bool is_comment(std::string_view text);

/// Splits a line, trims each field and takes off its quotes. Empty fields at the end are dropped,
/// and a comment has no fields. Returns false if a quote is not closed.
bool split_fields(std::string_view line, char separator, Fields& fields);

/// The same, but throws Error for an open quote.
void require_fields(std::string_view line, char separator, Fields& fields);

/// A field as the text that it stands for, with doubled quotes made single.
std::string unescape(std::string_view field);

std::optional<double> parse_real(std::string_view field);

/// With a point for its comma, if it has one. The result may lie in `scratch`.
std::string_view with_decimal_point(std::string_view field, std::string& scratch);

}  // namespace hopfuse::detail
