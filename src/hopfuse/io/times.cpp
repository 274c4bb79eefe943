#include "hopfuse/io/times.hpp"

#include <algorithm>

#include "hopfuse/io/host.hpp"
#include "hopfuse/io/text/fields.hpp"

namespace hopfuse {

using namespace detail;

namespace {

Time rounded_ticks(const TimeScale& scale, const WrittenTime& time, bool up) {
  const __int128_t factor =
      __int128_t{scale.ticks_per_unit} * (time.is_date ? scale.units_per_second : 1);
  __int128_t exact = 0;
  if (__builtin_mul_overflow(factor, time.value.digits, &exact)) {
    return time.value.digits < 0 ? INT64_MIN : INT64_MAX;
  }
  const std::int64_t divisor = power_of_ten(time.value.places);
  const __int128_t rest = exact % divisor;
  const __int128_t ticks = exact / divisor + (up ? int{rest > 0} : -int{rest < 0});
  return static_cast<Time>(std::clamp<__int128_t>(ticks, INT64_MIN, INT64_MAX));
}

}  // namespace

WrittenTime parse_time(std::string_view text) {
  const std::optional<Decimal> date = parse_date(text);
  const std::optional<Decimal> value = date ? date : parse_decimal(text);
  if (!value || value->places > max_time_places) {
    fail("the time ", in_quotes(text),
         value || parse_real(text)
             ? " has more digits than 64 bits hold"
             : " is neither a number nor an ISO 8601 date such as 2024-01-31T12:00:00");
  }
  return {*value, date.has_value()};
}

Time TimeScale::floor(const WrittenTime& time) const { return rounded_ticks(*this, time, false); }

Time TimeScale::ceil(const WrittenTime& time) const { return rounded_ticks(*this, time, true); }

long double TimeScale::units(const WrittenTime& time) const {
  return static_cast<long double>(time.value.digits) * (time.is_date ? units_per_second : 1) /
         power_of_ten(time.value.places);
}

}  // namespace hopfuse
