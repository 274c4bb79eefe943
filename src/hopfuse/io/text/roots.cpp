#include "hopfuse/io/roots.hpp"

#include "hopfuse/io/text/edge_rows.hpp"
#include "hopfuse/io/text/name_table.hpp"
#include "hopfuse/io/text/table_layout.hpp"
#include "hopfuse/io/text/words.hpp"

namespace hopfuse {
namespace {

using namespace detail;

class NodeFinder {
 public:
  NodeFinder(NodeId count, const std::vector<std::string>& names) : count_(count), names_(names) {}

  bool is_name(std::string_view word) const { return names_.find(word) != no_node; }

  NodeId operator()(std::string_view word) const {
    if (names_.size() > 0) {
      const NodeId node = names_.find(word);
      if (node == no_node) fail("the graph has no node named ", in_quotes(word));
      return node;
    }
    const std::int64_t node = parse_whole(word).value_or(-1);
    if (node < 0 || node >= count_)
      fail(in_quotes(word), " is not a node: the graph has ", count_, ", numbered from 0");
    return static_cast<NodeId>(node);
  }

 private:
  NodeId count_;
  NameTable names_;
};

struct alignas(128) Chunk {
  Fields fields;
  std::string scratch;
  Roots roots;
};

bool names_an_id(std::string_view column) {
  return is_one_of(column_key(column), {"id", "node", "nodeid", "root", "roots", "name"});
}

/// Without a header, the id and then the time.
struct Columns {
  std::size_t id = 0;
  std::size_t time = 1;
  std::size_t count = 2;

  explicit Columns(const std::vector<std::string>& header) {
    const auto place = [&](const auto& is_wanted) -> std::size_t {
      return std::find_if(header.begin(), header.end(), is_wanted) - header.begin();
    };
    if (header.size() < 2) return;
    count = header.size();
    time = place([](const std::string& name) {
      const std::string key = column_key(name);
      return names_a_time(key) || key == "t" || key.find("time") != std::string::npos;
    });
    id = place(names_an_id);
    if (id == count) id = time == 0 ? 1 : 0;
    const auto unnamed = static_cast<std::size_t>(std::count(header.begin(), header.end(), ""));
    require(
        time < count || unnamed + 1 == count,
        "no column beside the ids is named time, so it is unclear whether the roots have times");
  }
};

WrittenTime time_among(const Fields& fields, const Columns& columns, const TableLayout& layout,
                       std::string& scratch) {
  const std::string_view time = fields[columns.time];
  if (fields.size() <= columns.count) {
    return parse_time(layout.decimal_comma ? with_decimal_point(time, scratch) : time);
  }
  // Blanks may have cut a date from its time of day.
  require(layout.separator == blank_separator && columns.time + 1 == columns.count, "there are ",
          fields.size(), " columns, but a root has only an id and a time");
  const std::string_view last = fields.back();
  return parse_time(
      {time.data(), static_cast<std::size_t>(last.data() - time.data()) + last.size()});
}

template <class T>
void move_to_end(std::vector<T>& all, std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
  more.clear();
}

}  // namespace

std::vector<NodeId> find_nodes(const std::vector<std::string>& words, NodeId num_nodes,
                               const std::vector<std::string>& node_names) {
  const NodeFinder find(num_nodes, node_names);
  std::vector<NodeId> nodes;
  nodes.reserve(words.size());
  for (const std::string& word : words) nodes.push_back(find(word));
  return nodes;
}

Roots read_roots(const std::string& path, NodeId num_nodes,
                 const std::vector<std::string>& node_names) {
  return at_place(path, [&] {
    const NodeFinder find(num_nodes, node_names);
    TextFile file(path);
    const TableLayout layout = find_layout(file, 1, [&](const Fields& row) {
      return std::any_of(row.begin(), row.end(), [&](std::string_view field) {
        return !find.is_name(field) && names_an_id(field);
      });
    });
    const Columns columns(layout.header);
    Roots roots;
    std::vector<Chunk> chunks;
    const auto parse = [&](Chunk& chunk, std::string_view line) {
      Fields& fields = chunk.fields;
      // A name may hold what looks like a separator.
      if (!split_fields(line, no_separator, fields) || fields.size() != 1 ||
          !find.is_name(unescape(fields[0]))) {
        require_fields(line, layout.separator == no_separator ? ',' : layout.separator, fields);
      }
      if (fields.empty()) return;
      chunk.roots.nodes.push_back(
          find(columns.id < fields.size() ? unescape(fields[columns.id]) : ""));
      if (columns.time >= fields.size() || fields[columns.time].empty()) return;
      chunk.roots.times.push_back(time_among(fields, columns, layout, chunk.scratch));
    };
    file.parse_lines(chunks, parse, [&] {
      for (Chunk& chunk : chunks) {
        move_to_end(roots.nodes, chunk.roots.nodes);
        move_to_end(roots.times, chunk.roots.times);
      }
    });
    require(roots.times.empty() || roots.times.size() == roots.nodes.size(), "only ",
            roots.times.size(), " of the ", roots.nodes.size(),
            " roots have a time; give all of them one, or none");
    return roots;
  });
}

}  // namespace hopfuse
