#include "hopfuse/io/text/edge_rows.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>

#include "hopfuse/io/text/name_table.hpp"
#include "hopfuse/io/text/table_layout.hpp"
#include "hopfuse/io/times.hpp"

namespace hopfuse::detail {
namespace {

struct Name {
  std::string_view text;
  std::uint32_t hash;
  NodeId id;
};

/// What one thread parsed from one block.
struct alignas(128) Chunk {
  Fields fields;
  std::string scratch;
  std::vector<NodeId> sources;
  std::vector<NodeId> targets;
  /// Source and target in turn.
  std::vector<Name> names;
  std::vector<double> weights;
  std::vector<std::int64_t> time_digits;
  std::vector<std::uint8_t> time_places;
};

/// An array that grows by blocks. Room that is reserved and never written costs no memory.
template <class T>
class Column {
 public:
  void append(std::vector<Chunk>& chunks, std::vector<T> Chunk::*member, double fraction_read) {
    std::vector<std::int64_t> starts;
    std::int64_t size = size_;
    for (const Chunk& chunk : chunks) {
      starts.push_back(size);
      size += static_cast<std::int64_t>((chunk.*member).size());
    }
    if (size > size_of(values_)) grow(size, fraction_read);
    if (size == size_) return;
    host_for("hopfuse::collect_rows", static_cast<std::int64_t>(chunks.size()), [&](std::size_t c) {
      std::vector<T>& part = chunks[c].*member;
      std::copy(part.begin(), part.end(), values_.data() + starts[c]);
      part.clear();
    });
    size_ = size;
  }

  HostArray<T> take() {
    return Kokkos::subview(std::exchange(values_, {}),
                           std::pair<std::int64_t, std::int64_t>(0, size_));
  }

 private:
  void grow(std::int64_t size, double fraction_read) {
    const auto least = static_cast<double>(size) * (size_ > 0 ? 1.5 : 1);
    const double expected = static_cast<double>(size) / max(fraction_read, 1e-6) * 1.05;
    const auto room = static_cast<double>(available_memory(Kokkos::HostSpace())) / sizeof(T) / 2;
    const auto larger =
        host_array<T>("the edges", static_cast<std::int64_t>(max(least, min(expected, room))));
    std::copy_n(values_.data(), size_, larger.data());
    values_ = larger;
  }

  HostArray<T> values_;
  std::int64_t size_ = 0;
};

class RowParser {
 public:
  RowParser(const RowFormat& format, const Parts& parts)
      : format_(format),
        keeps_weights_(parts.weights && format.weight != RowFormat::absent),
        keeps_times_(parts.times && format.time != RowFormat::absent),
        may_be_plain_(!format.names && format.width != RowFormat::absent &&
                      !(format.dates && format.separator == blank_separator)),
        first_id_(format.shape ? 1 : 0),
        source_limit_(format.shape ? format.shape->second : max_nodes),
        target_limit_(format.shape ? format.shape->first : max_nodes) {
    for (const std::size_t column : {format.source, format.target, format.weight, format.time}) {
      if (column != RowFormat::absent) least_width_ = max(least_width_, column + 1);
    }
  }

  void operator()(Chunk& chunk, std::string_view line) const {
    Values values;
    if (!parse_plain(line, values) && !parse_any(chunk, line, values)) return;
    if (!format_.names) {
      chunk.sources.push_back(values.source);
      chunk.targets.push_back(values.target);
    }
    if (keeps_weights_) chunk.weights.push_back(values.weight);
    if (keeps_times_) {
      chunk.time_digits.push_back(values.time.digits);
      chunk.time_places.push_back(static_cast<std::uint8_t>(values.time.places));
    }
  }

 private:
  struct Values {
    NodeId source = 0;
    NodeId target = 0;
    double weight = 0;
    Decimal time;
  };

  /// Nearly every line is bare numbers with one separator between them, and is read in one sweep.
  /// Returns false for any other, right or wrong.
  bool parse_plain(std::string_view line, Values& values) const {
    if (!may_be_plain_) return false;
    const char* next = line.data();
    const char* const end = next + line.size();
    const auto take = [&](const auto& result) {
      next = result.ptr;
      return result.ec == std::errc();
    };
    const auto take_id = [&](NodeId& id, std::uint32_t limit) {
      std::uint32_t number = 0;
      const bool taken = take(std::from_chars(next, end, number));
      id = static_cast<NodeId>(number - first_id_);
      return taken && number - first_id_ < limit;
    };
    const auto take_time = [&](Decimal& decimal) {
      if (!format_.dates) return take_plain_decimal(next, end, decimal);
      const std::string_view rest(next, end - next);
      const std::string_view field = rest.substr(0, rest.find(format_.separator));
      const std::optional<Decimal> date = parse_date(field);
      next += field.size();
      decimal = date.value_or(Decimal());
      return date && decimal.places <= max_time_places;
    };
    Decimal skipped;
    for (std::size_t column = 0;; ++column, ++next) {
      const bool taken = column == format_.source   ? take_id(values.source, source_limit_)
                         : column == format_.target ? take_id(values.target, target_limit_)
                         : column == format_.weight
                             ? take(fast_float::from_chars(next, end, values.weight))
                         : column == format_.time ? take_time(values.time)
                                                  : take_plain_decimal(next, end, skipped);
      if (!taken) return false;
      if (column + 1 == format_.width || next == end)
        return column + 1 == format_.width && next == end;
      if (*next != format_.separator && (format_.separator != blank_separator || *next != '\t'))
        return false;
    }
  }

  /// Returns false for a line without fields.
  bool parse_any(Chunk& chunk, std::string_view line, Values& values) const {
    Fields& fields = chunk.fields;
    require_fields(line, format_.separator, fields);
    if (fields.empty()) return false;
    if (fields.size() < least_width_ || fields.size() > format_.width) check_width(fields, line);
    if (format_.names) {
      chunk.names.push_back(name(fields[format_.source]));
      chunk.names.push_back(name(fields[format_.target]));
    } else {
      values.source = id(fields[format_.source], source_limit_);
      values.target = id(fields[format_.target], target_limit_);
    }
    if (format_.weight != RowFormat::absent) {
      values.weight = require_real(fields[format_.weight], format_.decimal_comma, "weight");
    }
    if (format_.time != RowFormat::absent) values.time = time(fields[format_.time], chunk.scratch);
    return true;
  }

  void check_width(const Fields& fields, std::string_view line) const {
    if (fields.size() > format_.width && fields[format_.width].substr(0, 1) == "#") return;
    fail(in_quotes(line), " has ", fields.size(), fields.size() == 1 ? " column" : " columns",
         ", but must have ", fields.size() < least_width_ ? least_width_ : format_.width);
  }

  static Name name(std::string_view field) {
    require(!field.empty(), "a node's name is missing");
    return {field, NameTable::hash(field), no_node};
  }

  NodeId id(std::string_view field, std::int64_t limit) const {
    const std::optional<std::int64_t> number = parse_whole(field);
    if (number && *number >= first_id_ && *number - first_id_ < limit)
      return static_cast<NodeId>(*number - first_id_);
    if (format_.shape)
      fail("the index ", in_quotes(field), " is not a whole number from 1 to ", limit);
    if (!field.empty() && field.find_first_not_of("0123456789") == std::string_view::npos)
      throw IdTooLarge();
    fail(in_quotes(field),
         " is not a node number, as the other ids are; if they are all names, pass --names");
  }

  Decimal time(std::string_view field, std::string& scratch) const {
    const bool has_comma = format_.decimal_comma && !format_.dates;
    const WrittenTime time = parse_time(has_comma ? with_decimal_point(field, scratch) : field);
    if (time.is_date == format_.dates) return time.value;
    fail("the time ", in_quotes(field), " is not ", format_.dates ? "an ISO 8601 date" : "a number",
         ", as the first one is");
  }

  const RowFormat& format_;
  bool keeps_weights_;
  bool keeps_times_;
  bool may_be_plain_;
  std::uint32_t first_id_;
  std::uint32_t source_limit_;
  std::uint32_t target_limit_;
  std::size_t least_width_ = 0;
};

/// Most names are known from earlier blocks, and those can be looked up by all threads at once.
void find_known_names(std::vector<Name>& names, const NameTable& table) {
  constexpr std::size_t ahead = 16;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (i + 2 * ahead < names.size()) table.prefetch_slot(names[i + 2 * ahead].hash);
    if (i + ahead < names.size()) table.prefetch_name(names[i + ahead].hash);
    names[i].id = table.find(names[i].text, names[i].hash);
  }
}

void number_names(std::vector<Chunk>& chunks, bool bipartite, NameTable& table) {
  host_for("hopfuse::find_names", bipartite ? 0 : static_cast<std::int64_t>(chunks.size()),
           [&](std::size_t c) { find_known_names(chunks[c].names, table); });
  for (Chunk& chunk : chunks) {
    for (std::size_t i = 0; i < chunk.names.size(); ++i) {
      const Name& name = chunk.names[i];
      const bool is_source = i % 2 == 0;
      const NodeId id =
          name.id != no_node ? name.id
          : bipartite
              ? table.number(std::string(is_source ? "source:" : "target:").append(name.text))
              : table.number(name.text, name.hash);
      (is_source ? chunk.sources : chunk.targets).push_back(id);
    }
    chunk.names.clear();
  }
}

/// Brings all times to the finest scale among them.
void unify_times(RawGraph& raw, const HostArray<std::uint8_t>& places) {
  if (places.size() == 0) return;
  std::uint8_t finest = 0;
  std::uint8_t coarsest = max_time_places;
  for (const std::uint8_t* count = places.data(); count != places.data() + places.size(); ++count) {
    finest = max(finest, *count);
    coarsest = min(coarsest, *count);
  }
  raw.time_scale = power_of_ten(finest);
  for (EdgeId e = 0; coarsest < finest && e < size_of(places); ++e) {
    const std::optional<std::int64_t> ticks = to_ticks({raw.times(e), places(e)}, finest);
    if (!ticks) {
      fail("the time ", format_ticks(raw.times(e), power_of_ten(places(e))),
           " does not fit 64 bits with the ", int{finest},
           " decimal places that another time has; round the times, or skip them with - in "
           "--columns");
    }
    raw.times(e) = *ticks;
  }
}

}  // namespace

std::optional<std::int64_t> parse_whole(std::string_view field) {
  const std::optional<Decimal> number = parse_decimal(field);
  return number && number->places == 0 ? std::optional(number->digits) : std::nullopt;
}

RawGraph read_edge_rows(TextFile& file, const RowFormat& format, const Parts& parts) {
  std::vector<Chunk> chunks;
  NameTable names;
  Column<NodeId> sources;
  Column<NodeId> targets;
  Column<double> weights;
  Column<std::int64_t> time_digits;
  Column<std::uint8_t> time_places;
  file.parse_lines(chunks, RowParser(format, parts), [&] {
    if (format.names) number_names(chunks, format.bipartite, names);
    sources.append(chunks, &Chunk::sources, file.fraction_read());
    targets.append(chunks, &Chunk::targets, file.fraction_read());
    weights.append(chunks, &Chunk::weights, file.fraction_read());
    time_digits.append(chunks, &Chunk::time_digits, file.fraction_read());
    time_places.append(chunks, &Chunk::time_places, file.fraction_read());
  });
  RawGraph raw;
  raw.sources = sources.take();
  raw.targets = targets.take();
  raw.weights = weights.take();
  raw.times = time_digits.take();
  unify_times(raw, time_places.take());
  raw.names = names.take_names();
  for (std::string& name : raw.names) {
    if (name.find('"') != std::string::npos) name = unescape(name);
  }
  return raw;
}

}  // namespace hopfuse::detail
