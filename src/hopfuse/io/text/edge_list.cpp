#include <algorithm>

#include "hopfuse/io/decimal.hpp"
#include "hopfuse/io/text/edge_rows.hpp"
#include "hopfuse/io/text/readers.hpp"
#include "hopfuse/io/text/table_layout.hpp"
#include "hopfuse/io/text/words.hpp"

namespace hopfuse::detail {
namespace {

using Role = std::size_t RowFormat::*;

Role role_named(std::string_view name) {
  const std::string key = column_key(name);
  if (is_one_of(key, {"source", "src", "from", "sourceid", "srcid", "fromid", "sourcenode",
                      "fromnode", "fromnodeid"}))
    return &RowFormat::source;
  if (is_one_of(key, {"target", "dst", "to", "dest", "destination", "targetid", "dstid", "toid",
                      "targetnode", "tonode", "tonodeid"}))
    return &RowFormat::target;
  if (is_one_of(key, {"weight", "weights"})) return &RowFormat::weight;
  if (names_a_time(name)) return &RowFormat::time;
  return nullptr;
}

template <class Names>
bool names_both_ends(const Names& names) {
  const auto has = [&](Role role) {
    return std::any_of(names.begin(), names.end(),
                       [&](std::string_view name) { return role_named(name) == role; });
  };
  return has(&RowFormat::source) && has(&RowFormat::target);
}

/// KONECT's first comment, such as "sym unweighted", gives the kind of graph. Empty for other
/// files.
std::string konect_kind(const TableLayout& layout) {
  Fields words;
  const std::string first = layout.comments.empty() ? "" : lower_case(layout.comments[0]);
  split_fields(first, blank_separator, words);
  return !words.empty() && words.size() <= 3 && is_one_of(words[0], {"sym", "asym", "bip"})
             ? std::string(words[0])
             : "";
}

/// The header, or else a comment that serves as one, as SNAP and NumPy write it.
std::vector<std::string> column_names(const TableLayout& layout) {
  if (layout.header.size() >= layout.width) return layout.header;
  Fields words;
  for (const std::string& comment : layout.comments) {
    split_fields(comment, layout.separator, words);
    if (words.size() == layout.width && names_both_ends(words)) return {words.begin(), words.end()};
  }
  if (konect_kind(layout).empty() || layout.width > 4) return {};
  std::vector<std::string> konect{"source", "target", "weight", "time"};
  konect.resize(layout.width);
  return konect;
}

void assign_roles(const std::vector<std::string>& names, RowFormat& format) {
  format.width = names.size();
  for (std::size_t c = 0; c < names.size(); ++c) {
    const Role role = role_named(names[c]);
    if (role == nullptr) continue;
    require(format.*role == RowFormat::absent, "two columns mean ", in_quotes(names[c]),
            "; say what each holds with --columns");
    format.*role = c;
  }
}

void assign_given_roles(const TableLayout& layout, const std::vector<std::string>& columns,
                        RowFormat& format) {
  for (const std::string& column : columns) {
    require(column == "-" || role_named(column) != nullptr, "--columns has ", in_quotes(column),
            ", but each must be source, target, weight, time or -");
  }
  require(names_both_ends(columns), "--columns must name a source and a target");
  assign_roles(columns, format);
  // A last - skips all that follows.
  if (columns.back() == "-") format.width = RowFormat::absent;
  require(layout.width == 0 || layout.width == columns.size() || columns.back() == "-" ||
              layout.header.size() == columns.size(),
          "--columns names ", columns.size(), " columns, but it has ", layout.width,
          "; - skips a column");
}

void find_roles(const TableLayout& layout, RowFormat& format, std::vector<std::string>& notes) {
  std::vector<std::string> names = column_names(layout);
  const bool indexed = names.size() > 2 && names[0].empty();
  names.resize(max(names.size(), max<std::size_t>(layout.width, 2)));
  assign_roles(names, format);
  std::vector<std::size_t> unknown;
  for (std::size_t c = indexed ? 1 : 0; c < names.size(); ++c) {
    if (role_named(names[c]) == nullptr) unknown.push_back(c);
  }
  std::vector<Role> missing;
  for (const Role role : {&RowFormat::source, &RowFormat::target}) {
    if (format.*role == RowFormat::absent) missing.push_back(role);
  }
  if (missing.empty()) {
    for (const std::size_t c : unknown)
      notes.push_back(concat("the column ", in_quotes(names[c]),
                             " is left out; --columns can make it a weight or a time"));
    return;
  }
  require(unknown.size() == missing.size(), "it has ", names.size(),
          " columns and does not say which are the source and the target, or whether another is a "
          "weight or a time; "
          "name them, as in --columns source,target,weight,time, with - to skip one");
  for (std::size_t i = 0; i < missing.size(); ++i) format.*missing[i] = unknown[i];
}

/// A few odd ids among numbers are mistakes, which the parser reports.
bool ids_are_names(const TableLayout& layout, const RowFormat& format) {
  std::size_t names = 0;
  for (const auto& row : layout.sample) {
    for (const std::size_t c : {format.source, format.target}) {
      names += static_cast<std::size_t>(c < row.size() && !row[c].empty() && !parse_real(row[c]));
    }
  }
  return names > 1 && 4 * names >= 2 * layout.sample.size();
}

/// Returns false if the ids are too sparse to be node numbers.
bool size_from_ids(RawGraph& raw, bool bipartite) {
  const std::int64_t sources = past_largest(raw.sources);
  const std::int64_t targets = past_largest(raw.targets);
  raw.rows = raw.columns = bipartite ? sources + targets : max(sources, targets);
  raw.size_is_open = true;
  const std::int64_t largest = max(sources, targets) - 1;
  if (raw.rows > max_nodes || (largest > (1 << 20) && largest > 16 * size_of(raw.sources)))
    return false;
  if (bipartite) {
    host_for("hopfuse::shift_targets", size_of(raw.targets),
             [&](EdgeId e) { raw.targets(e) += static_cast<NodeId>(sources); });
    raw.notes.push_back(
        concat("the graph is bipartite, so id i of the second column is node ", sources, " + i"));
  }
  return true;
}

RawGraph read_as(TextFile& file, const ReadOptions& options, bool names) {
  bool first_row = true;
  const TableLayout layout = find_layout(file, 2, [&](const Fields& row) {
    return (std::exchange(first_row, false) && options.header) || names_both_ends(row);
  });
  require(layout.width > 0 || !layout.comments.empty(), "it is empty");
  RowFormat format;
  format.separator = layout.separator;
  format.decimal_comma = layout.decimal_comma;
  std::vector<std::string> notes;
  if (options.columns.empty()) {
    find_roles(layout, format, notes);
  } else {
    assign_given_roles(layout, options.columns, format);
  }
  const std::string kind = konect_kind(layout);
  format.bipartite = kind == "bip";
  format.names = names || ids_are_names(layout, format);
  format.dates = !layout.sample.empty() && format.time < layout.sample[0].size() &&
                 parse_date(layout.sample[0][format.time]);

  RawGraph raw = read_edge_rows(file, format, parts_to_read(options));
  raw.layout = "edge list";
  raw.undirected = kind == "sym";
  raw.dated = format.dates;
  raw.notes = notes;
  if (!format.names) {
    if (!size_from_ids(raw, format.bipartite)) throw IdTooLarge();
    return raw;
  }
  raw.rows = raw.columns = static_cast<std::int64_t>(raw.names.size());
  raw.notes.push_back(concat("the ids are names, so the ", raw.rows,
                             " nodes are numbered in order of appearance; /node_names keeps them"));
  const auto reappears = [&](const HostArray<NodeId>& ids) {
    return std::any_of(ids.data() + 1, ids.data() + ids.size(), [](NodeId id) { return id < 2; });
  };
  if (!names && layout.header.empty() && raw.sources.size() > 1 && !reappears(raw.sources) &&
      !reappears(raw.targets)) {
    raw.notes.push_back(concat("the first row, ", in_quotes(raw.names[0]),
                               ", was read as an edge; if it is a header, pass --header"));
  }
  return raw;
}

}  // namespace

RawGraph read_edge_list(TextFile& file, const ReadOptions& options) {
  try {
    return read_as(file, options, options.names);
  } catch (const IdTooLarge&) {
    file.rewind();
    return read_as(file, options, true);
  }
}

}  // namespace hopfuse::detail
