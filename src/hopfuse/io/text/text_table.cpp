#include <algorithm>
#include <cmath>
#include <set>

#include "hopfuse/io/text/edge_rows.hpp"
#include "hopfuse/io/text/name_table.hpp"
#include "hopfuse/io/text/readers.hpp"
#include "hopfuse/io/text/table_layout.hpp"
#include "hopfuse/io/text/words.hpp"

namespace hopfuse::detail {
namespace {

struct alignas(128) Cells {
  Fields fields;
  std::vector<std::string> keys;
  std::vector<double> numbers;
  std::vector<std::string> classes;
};

template <class T>
void move_to_end(std::vector<T>& from, std::vector<T>& to) {
  if (to.size() + from.size() > to.capacity())
    require_memory<Kokkos::HostSpace>("the table",
                                      2.0 * sizeof(T) * static_cast<double>(to.size()));
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
  from.clear();
}

bool names_ids(std::string_view name) {
  return is_one_of(column_key(name), {"", "id", "node", "nodeid", "name", "index"});
}
bool names_labels(std::string_view name) {
  return is_one_of(column_key(name), {"label", "labels", "class", "y", "category"});
}

std::optional<std::size_t> id_column(const TableLayout& layout, bool holds_labels) {
  if (layout.width < 2) return std::nullopt;
  for (std::size_t c = 0; c < layout.width && layout.header.size() >= layout.width; ++c) {
    if (!layout.header[c].empty() && names_ids(layout.header[c])) return c;
  }
  const bool indexed = layout.header.size() >= layout.width && layout.header[0].empty();
  if (indexed || layout.numeric_share(0) < 0.5) return 0;
  // Two columns of labels whose first never repeats are pairs of a node and its class.
  std::set<std::int64_t> ids;
  for (const auto& row : layout.sample) {
    if (const auto id = parse_whole(row[0])) ids.insert(*id);
  }
  if (holds_labels && layout.width == 2 && ids.size() == layout.sample.size()) return 0;
  return std::nullopt;
}

/// A first column without a name, beside a column of ids, is a data frame's row numbers.
std::vector<std::size_t> value_columns(const TableLayout& layout, std::optional<std::size_t> ids) {
  std::vector<std::size_t> columns;
  for (std::size_t c = 0; c < layout.width; ++c) {
    if (c != ids && (c > 0 || !ids || !layout.header[0].empty() || layout.width == 2))
      columns.push_back(c);
  }
  return columns;
}

Cells read_cells(TextFile& file, const TableLayout& layout, std::optional<std::size_t> ids,
                 bool holds_labels, bool class_names) {
  const std::vector<std::size_t> columns = value_columns(layout, ids);
  Cells all;
  std::vector<Cells> chunks;
  const auto parse = [&](Cells& chunk, std::string_view line) {
    Fields& fields = chunk.fields;
    require_fields(line, layout.separator, fields);
    if (fields.empty()) return;
    // A label may be left empty.
    if (holds_labels && ids == std::size_t{0} && fields.size() == 1) fields.resize(layout.width);
    if (fields.size() != layout.width)
      fail(in_quotes(line), " has ", fields.size(), " columns, but must have ", layout.width);
    if (ids) chunk.keys.push_back(unescape(fields[*ids]));
    for (const std::size_t c : columns) {
      if (class_names) {
        chunk.classes.push_back(unescape(fields[c]));
      } else {
        chunk.numbers.push_back(holds_labels && fields[c].empty()
                                    ? NAN
                                    : require_real(fields[c], layout.decimal_comma, "value"));
      }
    }
  };
  file.parse_lines(chunks, parse, [&] {
    for (Cells& chunk : chunks) {
      move_to_end(chunk.keys, all.keys);
      move_to_end(chunk.numbers, all.numbers);
      move_to_end(chunk.classes, all.classes);
    }
  });
  return all;
}

/// An id that the edges never mention is a node without edges, unless the graph's size is fixed.
std::vector<NodeId> nodes_of(const std::vector<std::string>& keys, RawGraph& graph) {
  std::vector<NodeId> nodes;
  NameTable names(graph.names);
  const bool may_grow = graph.offsets.size() == 0 && (graph.size_is_open || !graph.names.empty());
  const std::int64_t sparse = max<std::int64_t>(
      1 << 20, 16 * (size_of(graph.sources) + static_cast<std::int64_t>(keys.size())));
  const std::int64_t limit = may_grow ? min(max(sparse, graph.rows), max_nodes) : graph.rows;
  for (const std::string& key : keys) {
    const std::int64_t node = graph.names.empty() ? parse_whole(key).value_or(-1)
                              : may_grow          ? names.number(key)
                                                  : names.find(key);
    if (node < 0 || node >= limit) fail("the graph has no node ", in_quotes(key));
    if (node >= graph.rows) graph.rows = graph.columns = node + 1;
    nodes.push_back(static_cast<NodeId>(node));
  }
  graph.names = names.take_names();
  return nodes;
}

template <class T>
std::vector<T> place_rows(const std::vector<T>& cells, const std::vector<NodeId>& nodes,
                          std::int64_t rows, std::int64_t width, const T& missing) {
  require_memory<Kokkos::HostSpace>(
      "the table", sizeof(T) * static_cast<double>(rows) * static_cast<double>(width));
  std::vector<T> placed(rows * width, missing);
  for (std::size_t i = 0; i < nodes.size(); ++i)
    std::copy_n(cells.data() + i * width, width, placed.data() + nodes[i] * width);
  return placed;
}

/// No node may be listed twice, and every node that is read from needs features.
void check_coverage(const std::vector<std::string>& keys, const std::vector<NodeId>& nodes,
                    bool holds_labels, const RawGraph& graph) {
  std::vector<bool> listed(max(graph.rows, graph.columns));
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (listed[nodes[i]]) fail("the node ", in_quotes(keys[i]), " has two rows");
    listed[nodes[i]] = true;
  }
  for (const HostArray<NodeId>& ends : {graph.sources, graph.targets}) {
    for (EdgeId e = 0; !holds_labels && e < size_of(ends); ++e) {
      if (listed[ends(e)]) continue;
      fail("it has no row for the node ",
           in_quotes(graph.names.empty() ? std::to_string(ends(e)) : graph.names[ends(e)]));
    }
  }
}

}  // namespace

NodeTablePtr read_text_table(TextFile& file, const std::string& name, bool holds_labels,
                             RawGraph& graph) {
  if (is_matrix_market(file)) return sparse_table(name, read_matrix_market(file, {}));
  const TableLayout layout = find_layout(file, 1, [&](const Fields& row) {
    return holds_labels && names_labels(row.back()) && (row.size() == 1 || names_ids(row[0]));
  });
  require(layout.width > 0, "it is empty");
  const std::optional<std::size_t> ids = id_column(layout, holds_labels);
  require(ids || graph.names.empty() || graph.layout == "hopfuse",
          "the graph's nodes have names, so its rows must start with them, in a column headed id");
  const std::vector<std::size_t> columns = value_columns(layout, ids);
  const auto width = static_cast<std::int64_t>(columns.size());
  const bool class_names = holds_labels && width == 1 && layout.numeric_share(columns[0]) < 0.25;
  Cells cells = read_cells(file, layout, ids, holds_labels, class_names);
  if (ids) {
    const std::vector<NodeId> nodes = nodes_of(cells.keys, graph);
    check_coverage(cells.keys, nodes, holds_labels, graph);
    if (class_names) {
      cells.classes = place_rows<std::string>(cells.classes, nodes, graph.rows, 1, "");
    } else {
      cells.numbers =
          place_rows<double>(cells.numbers, nodes, graph.rows, width, holds_labels ? NAN : 0);
    }
  }
  if (class_names) return class_table(name, cells.classes);
  const std::int64_t rows = static_cast<std::int64_t>(cells.numbers.size()) / width;
  return dense_table(name, rows, width, std::move(cells.numbers));
}

}  // namespace hopfuse::detail
