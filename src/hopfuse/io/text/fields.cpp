#include "hopfuse/io/text/fields.hpp"

#include <fast_float/fast_float.h>

#include "hopfuse/core/error.hpp"
#include "hopfuse/io/decimal.hpp"

namespace hopfuse::detail {
namespace {

inline bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }

/// The closing quote of the field whose text starts at `next`, or `end`.
const char* closing_quote(const char* next, const char* end) {
  for (; next != end; ++next) {
    if (*next != '"') continue;
    if (next + 1 == end || next[1] != '"') break;
    ++next;
  }
  return next;
}

}  // namespace

bool is_comment(std::string_view text) {
  if (text.empty() || text[0] != '#') return !text.empty() && text[0] == '%';
  // A spreadsheet's error in the first cell must not make its row vanish.
  for (const std::string_view error :
       {"#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!"}) {
    if (text.substr(0, error.size()) == error) return false;
  }
  return true;
}

bool split_fields(std::string_view line, char separator, Fields& fields) {
  fields.clear();
  const char* next = line.data();
  const char* const end = next + line.size();
  const bool by_blanks = separator == blank_separator;
  const auto skip_blanks = [&] {
    while (next != end && is_blank(*next) && (by_blanks || *next != separator)) ++next;
  };
  skip_blanks();
  if (is_comment({next, static_cast<std::size_t>(end - next)})) return true;
  while (next != end) {
    const char* begin = next;
    const char* last = nullptr;
    if (*next == '"') {
      last = closing_quote(++begin, end);
      if (last == end) return false;
      next = last + 1;
      skip_blanks();
      if (next != end && (by_blanks ? next == last + 1 : *next != separator)) return false;
    } else if (by_blanks) {
      while (next != end && (static_cast<unsigned char>(*next) > ' ' || !is_blank(*next))) ++next;
      last = next;
    } else {
      while (next != end && *next != separator) ++next;
      for (last = next; last != begin && is_blank(last[-1]);) --last;
    }
    fields.emplace_back(begin, last - begin);
    if (!by_blanks && next != end) ++next;
    skip_blanks();
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return true;
}

void require_fields(std::string_view line, char separator, Fields& fields) {
  if (!split_fields(line, separator, fields)) fail("a quote is not closed, or text follows it");
}

std::string unescape(std::string_view field) {
  std::string text;
  for (std::size_t i = 0; i < field.size(); ++i) {
    text += field[i];
    if (field.substr(i, 2) == "\"\"") ++i;
  }
  return text;
}

std::optional<double> parse_real(std::string_view field) {
  field = without_plus(field);
  double value = 0;
  const auto [end, error] =
      fast_float::from_chars(field.data(), field.data() + field.size(), value);
  return error == std::errc() && end == field.data() + field.size() ? std::optional(value)
                                                                    : std::nullopt;
}

std::string_view with_decimal_point(std::string_view field, std::string& scratch) {
  const std::size_t comma = field.find(',');
  if (comma == std::string_view::npos || comma == 0 || comma + 1 == field.size()) return field;
  scratch = field;
  scratch[comma] = '.';
  return scratch;
}

}  // namespace hopfuse::detail
