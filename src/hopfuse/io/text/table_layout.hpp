#pragma once

#include <functional>

#include "hopfuse/io/text/fields.hpp"
#include "hopfuse/io/text/text_file.hpp"

namespace hopfuse::detail {

/// How a text table is laid out, as its first rows show.
struct TableLayout {
  char separator = blank_separator;
  /// 0 if the file has no rows.
  std::size_t width = 0;
  std::vector<std::string> header;
  /// The comments above the first row, without their marks.
  std::vector<std::string> comments;
  bool decimal_comma = false;
  /// The first rows of data.
  std::vector<std::vector<std::string>> sample;

  /// Of the sample's fields in a column, the share that are numbers or dates.
  double numeric_share(std::size_t column) const;
};

/// Finds the layout, and moves the file past any comments, titles and header.
///
/// A header is a row that `names_columns` accepts, or a row of words above numbers.
TableLayout find_layout(TextFile& file, std::size_t least_width,
                        const std::function<bool(const Fields&)>& names_columns);

/// Throws Error, naming the field as `what`, unless it is a number.
double require_real(std::string_view field, bool decimal_comma, const char* what);

}  // namespace hopfuse::detail
