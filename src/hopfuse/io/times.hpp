#pragma once
// Times as users write them, and the ticks of a graph that they stand for.

#include "hopfuse/core/types.hpp"
#include "hopfuse/io/decimal.hpp"

namespace hopfuse {

/// A time as a user gave it, with every digit.
struct WrittenTime {
  /// The number, or for a date its seconds since 1970.
  detail::Decimal value;
  bool is_date = false;
};

/// Throws Error unless the text is a number or an ISO 8601 date.
WrittenTime parse_time(std::string_view text);

/// Turns written times into a graph's ticks.
struct TimeScale {
  /// Dataset::time_scale.
  std::int64_t ticks_per_unit = 1;
  /// Matters only for dates.
  std::int64_t units_per_second = 1;

  /// The nearest ticks on either side, kept within the range of Time.
  Time floor(const WrittenTime& time) const;
  Time ceil(const WrittenTime& time) const;
  /// The time in the graph's units, to rounding.
  long double units(const WrittenTime& time) const;
};

}  // namespace hopfuse
