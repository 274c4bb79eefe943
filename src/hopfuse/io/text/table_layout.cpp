#include "hopfuse/io/text/table_layout.hpp"

#include <algorithm>
#include <map>

#include "hopfuse/io/decimal.hpp"

namespace hopfuse::detail {
namespace {

constexpr std::size_t sample_rows = 1000;
constexpr std::size_t sample_bytes = 1 << 20;
constexpr std::size_t most_title_rows = 30;

bool is_numeric(std::string_view field) {
  std::string scratch;
  return parse_real(with_decimal_point(field, scratch)) || parse_date(field);
}

/// 1,234 may be a thousand and more; 0,234 and 1,23 may not.
bool has_decimal_comma(std::string_view field) {
  const std::size_t comma = field.find(',');
  if (comma == std::string_view::npos || !is_numeric(field)) return false;
  const std::size_t first = field.find_first_not_of("+-");
  return field.size() - comma != 4 || comma - first > 3 || field[first] == '0';
}

bool holds_nothing(std::string_view line) {
  return line.find_first_not_of(" \t\r,;\"") == std::string_view::npos;
}

struct Row {
  std::string_view line;
  /// From the first row of the block.
  std::int64_t index;
  Fields fields;
};

struct Split {
  char separator = blank_separator;
  std::size_t width = 0;
  double score = -1;
};

/// A separator fits if it cuts most rows into equally many fields, and better if these are numbers.
Split try_separator(std::vector<Row>& rows, char separator, std::size_t least_width) {
  std::map<std::size_t, double> scores;
  Split best{separator};
  for (Row& row : rows) {
    if (!split_fields(row.line, separator, row.fields)) row.fields.assign(1, row.line);
    const std::size_t width = row.fields.size();
    if (width < (separator == no_separator ? least_width : 2)) continue;
    const auto numbers = std::count_if(row.fields.begin(), row.fields.end(), is_numeric);
    double& score = scores[width];
    score += (separator == no_separator ? 0.7 : 1) +
             2 * static_cast<double>(numbers) / static_cast<double>(width);
    if (score > best.score) best = {separator, width, score};
  }
  return best;
}

std::vector<Row> first_rows(TextFile& file, std::vector<std::string>& comments) {
  for (;;) {
    while (file.block().empty() && file.next_block()) {
    }
    std::string_view rest = file.block();
    if (rest.empty()) return {};
    const std::string_view line = take_line(rest);
    const std::size_t first = line.find_first_not_of(" \t");
    if (!holds_nothing(line)) {
      if (!is_comment(line.substr(first))) break;
      if (comments.size() < sample_rows) comments.emplace_back(line.substr(first + 1));
    }
    file.next_line();
  }
  std::vector<Row> rows;
  std::string_view rest = file.block();
  Fields fields;
  for (std::int64_t index = 0; !rest.empty() && rows.size() < sample_rows; ++index) {
    if (rows.size() > 2 && file.block().size() - rest.size() > sample_bytes) break;
    const std::string_view line = take_line(rest);
    if (!holds_nothing(line) && (!split_fields(line, no_separator, fields) || !fields.empty()))
      rows.push_back({line, index, {}});
  }
  return rows;
}

/// The index of the header among the rows, if there is one. What is above it is a title.
std::optional<std::size_t> find_header(const std::vector<Row>& rows, std::size_t width,
                                       const std::function<bool(const Fields&)>& names_columns) {
  const std::size_t searched = min(rows.size(), most_title_rows);
  for (std::size_t r = 0; r < searched; ++r) {
    if (rows[r].fields.size() >= width && names_columns(rows[r].fields)) return r;
  }
  std::vector<bool> numeric(width);
  for (std::size_t c = 0; c < width; ++c) {
    // The later half, so that titles do not count against a short table.
    const auto later = rows.begin() + static_cast<std::ptrdiff_t>(rows.size() / 2);
    const auto has_number = [&](const Row& row) {
      return c < row.fields.size() && is_numeric(row.fields[c]);
    };
    numeric[c] = 2 * std::count_if(later, rows.end(), has_number) > rows.end() - later;
  }
  const auto is_data = [&](const Row& row) {
    for (std::size_t c = 0; c < width; ++c) {
      if (c >= row.fields.size() || (numeric[c] && !is_numeric(row.fields[c]))) return false;
    }
    return true;
  };
  const std::size_t first_data = std::find_if(rows.begin(), rows.end(), is_data) - rows.begin();
  if (first_data == rows.size() || std::count(numeric.begin(), numeric.end(), true) == 0)
    return std::nullopt;
  for (std::size_t r = min(first_data, searched); r-- > 0;) {
    if (std::none_of(rows[r].fields.begin(), rows[r].fields.end(), is_numeric)) return r;
  }
  return std::nullopt;
}

}  // namespace

double TableLayout::numeric_share(std::size_t column) const {
  const auto has_number = [&](const auto& row) {
    return column < row.size() && is_numeric(row[column]);
  };
  return sample.empty()
             ? 1
             : static_cast<double>(std::count_if(sample.begin(), sample.end(), has_number)) /
                   static_cast<double>(sample.size());
}

TableLayout find_layout(TextFile& file, std::size_t least_width,
                        const std::function<bool(const Fields&)>& names_columns) {
  TableLayout layout;
  std::vector<Row> rows = first_rows(file, layout.comments);
  if (rows.empty()) return layout;
  Split best;
  for (const char separator : {'\t', ';', ',', '|', blank_separator, no_separator}) {
    const Split split = try_separator(rows, separator, least_width);
    // Among numbers, a tab is just another blank.
    const bool all_numbers = split.score >= 3.0 * static_cast<double>(rows.size());
    if (split.score > best.score ||
        (split.score == best.score && separator == blank_separator && all_numbers))
      best = split;
  }
  require(best.width > 0, "line ", file.line_number(), ": ", in_quotes(rows[0].line), " is not ",
          least_width, " or more columns between spaces, tabs, commas or semicolons");
  try_separator(rows, best.separator, least_width);
  layout.separator = best.separator;
  layout.width = best.width;

  const std::optional<std::size_t> header = find_header(rows, layout.width, names_columns);
  for (std::size_t r = header ? *header + 1 : 0; r < rows.size(); ++r) {
    layout.sample.emplace_back(rows[r].fields.begin(), rows[r].fields.end());
    layout.decimal_comma =
        layout.decimal_comma ||
        std::any_of(rows[r].fields.begin(), rows[r].fields.end(), has_decimal_comma);
  }
  if (header) {
    layout.header.assign(rows[*header].fields.begin(), rows[*header].fields.end());
    for (std::int64_t line = 0; line <= rows[*header].index; ++line) file.next_line();
  }
  return layout;
}

double require_real(std::string_view field, bool decimal_comma, const char* what) {
  std::string scratch;
  if (const auto value = parse_real(decimal_comma ? with_decimal_point(field, scratch) : field))
    return *value;
  fail("the ", what, " ", in_quotes(field),
       is_numeric(field) && field.find(',') != std::string_view::npos
           ? " could have a decimal comma or a thousands separator: write it without the comma"
           : " is not a number");
}

}  // namespace hopfuse::detail
