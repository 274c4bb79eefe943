#pragma once
// Times are kept as integers, so that they lose no digit.

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hopfuse::detail {

/// digits / 10^places, with as few places as that needs.
struct Decimal {
  std::int64_t digits = 0;
  int places = 0;
};

inline constexpr int max_time_places = 18;

/// from_chars does not take a leading plus.
inline std::string_view without_plus(std::string_view text) {
  return text.size() > 1 && text[0] == '+' && text[1] != '-' ? text.substr(1) : text;
}

/// Reads a short number such as 12 or 12.5 from `next`, and moves past it. False for any other.
inline bool take_plain_decimal(const char*& next, const char* end, Decimal& number) {
  const char* const begin = next;
  std::uint64_t digits = 0;
  int places = 0;
  next = std::from_chars(next, end, digits).ptr;
  if (next == begin) return false;
  if (next != end && *next == '.') {
    std::uint64_t fraction = 0;
    const char* const point = next++;
    next = std::from_chars(next, end, fraction).ptr;
    places = static_cast<int>(next - point) - 1;
    for (; places > 0 && fraction % 10 == 0; --places) fraction /= 10;
    for (int place = 0; place < places; ++place) digits *= 10;
    digits += fraction;
  }
  number = {static_cast<std::int64_t>(digits), places};
  // So few digits cannot have overflowed.
  return next - begin <= max_time_places;
}

/// Empty unless the text is a number, with or without an exponent, whose digits fit 64 bits.
std::optional<Decimal> parse_decimal(std::string_view text);

/// Seconds since 1970 of an ISO 8601 date, with or without a time. Without an offset it is UTC.
std::optional<Decimal> parse_date(std::string_view text);

/// The number in ticks of 10^-places, rounded if it has more. Empty if that overflows.
std::optional<std::int64_t> to_ticks(Decimal number, int places);

std::int64_t power_of_ten(int exponent);

/// ticks / scale, with every digit if the scale is a power of ten.
std::string format_ticks(std::int64_t ticks, std::int64_t scale);

}  // namespace hopfuse::detail
