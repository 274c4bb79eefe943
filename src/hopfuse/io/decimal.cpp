#include "hopfuse/io/decimal.hpp"

#include <array>
#include <cmath>
#include <ctime>
#include <unordered_map>

#include "hopfuse/core/parse.hpp"

namespace hopfuse::detail {
namespace {

constexpr std::int64_t seconds_per_day = 86'400;

/// timegm takes a lock, so each thread asks it once for each month.
std::int64_t start_of_month(int year, int month) {
  thread_local std::unordered_map<int, std::int64_t> starts;
  const auto [entry, is_new] = starts.try_emplace(year * 12 + month);
  if (is_new) {
    std::tm first{};
    first.tm_year = year;
    first.tm_mon = month;
    first.tm_mday = 1;
    entry->second = timegm(&first);
  }
  return entry->second;
}

}  // namespace

std::int64_t power_of_ten(int exponent) {
  std::int64_t power = 1;
  for (int i = 0; i < exponent; ++i) power *= 10;
  return power;
}

std::optional<Decimal> parse_decimal(std::string_view text) {
  text = without_plus(text);
  const char* next = text.data();
  const char* const end = next + text.size();
  if (Decimal plain; take_plain_decimal(next, end, plain) && next == end) return plain;
  // The digits without their point are an integer, and the exponent only moves the point.
  std::array<char, 64> digits{};
  std::size_t count = 0;
  std::size_t i = 0;
  int places = 0;
  bool after_point = false;
  for (; i < text.size() && text[i] != 'e' && text[i] != 'E'; ++i) {
    if (count == digits.size() || (text[i] == '-' && i > 0)) return std::nullopt;
    if (text[i] == '.' && !after_point) {
      after_point = true;
      continue;
    }
    digits[count++] = text[i];
    places += static_cast<int>(after_point);
  }
  if (i < text.size()) {
    const auto exponent = parse_number<std::int16_t>(without_plus(text.substr(i + 1)));
    if (!exponent) return std::nullopt;
    places -= *exponent;
  }
  for (; count > 1 && digits[count - 1] == '0' && digits[count - 2] != '-'; --count) --places;
  const auto value = parse_number<std::int64_t>({digits.data(), count});
  if (!value) return std::nullopt;
  if (*value == 0) return Decimal{};
  if (places >= 0) return Decimal{*value, places};
  const auto whole = to_ticks({*value, places}, 0);
  return whole ? std::optional(Decimal{*whole, 0}) : std::nullopt;
}

std::optional<Decimal> parse_date(std::string_view text) {
  std::array<char, 64> buffer{};
  if (text.size() < 8 || text.size() >= buffer.size() || (text[4] != '-' && text[4] != '/')) {
    return std::nullopt;
  }
  text.copy(buffer.data(), text.size());
  const char* next = buffer.data();
  std::tm time{};
  const auto take = [&](const char* format) {
    const char* const end = strptime(next, format, &time);
    if (end != nullptr) next = end;
    return end != nullptr;
  };
  if (!take(text[4] == '-' ? "%Y-%m-%d" : "%Y/%m/%d")) return std::nullopt;
  const std::int64_t day =
      start_of_month(time.tm_year, time.tm_mon) + (time.tm_mday - 1) * seconds_per_day;
  if (day >= start_of_month(time.tm_year, time.tm_mon + 1)) return std::nullopt;

  Decimal fraction;
  if (*next == 'T' || *next == 't' || *next == ' ') {
    ++next;
    if (!take("%H:%M") || (*next == ':' && !take(":%S"))) return std::nullopt;
    if (*next == '.') {
      const std::string_view rest(next);
      const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789", 1));
      const auto parsed = parse_decimal(digits);
      if (!parsed) return std::nullopt;
      fraction = *parsed;
      next += digits.size();
    }
    if (*next != '\0' && !take("%z") && !take(" UTC")) return std::nullopt;
  }
  if (next != buffer.data() + text.size()) return std::nullopt;
  const std::int64_t seconds = day + std::int64_t{time.tm_hour} * 3600 +
                               std::int64_t{time.tm_min} * 60 + time.tm_sec - time.tm_gmtoff;
  auto ticks = to_ticks({seconds, 0}, fraction.places);
  if (!ticks || __builtin_add_overflow(*ticks, fraction.digits, &*ticks)) return std::nullopt;
  return Decimal{*ticks, fraction.places};
}

std::optional<std::int64_t> to_ticks(Decimal number, int places) {
  std::int64_t ticks = number.digits;
  for (int p = number.places; p < places && ticks != 0; ++p) {
    if (__builtin_mul_overflow(ticks, 10, &ticks)) return std::nullopt;
  }
  for (int p = number.places; p > places && ticks != 0; --p) {
    ticks = ticks / 10 + (p == places + 1 ? ticks % 10 / 5 : 0);
  }
  return ticks;
}

std::string format_ticks(std::int64_t ticks, std::int64_t scale) {
  const std::uint64_t size = ticks < 0 ? 0 - static_cast<std::uint64_t>(ticks) : ticks;
  std::string text = ticks < 0 ? "-" : "";
  text += std::to_string(size / scale);
  __uint128_t rest = size % scale;
  if (rest != 0) text += '.';
  for (int place = 0; rest != 0 && place < max_time_places; ++place, rest %= scale) {
    rest *= 10;
    text += static_cast<char>('0' + static_cast<int>(rest / scale));
  }
  return text;
}

}  // namespace hopfuse::detail
