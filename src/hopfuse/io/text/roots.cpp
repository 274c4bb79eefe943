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
  std::vector<NodeId> nodes;
};

}  // namespace

std::vector<NodeId> find_nodes(const std::vector<std::string>& words, NodeId num_nodes,
                               const std::vector<std::string>& node_names) {
  const NodeFinder find(num_nodes, node_names);
  std::vector<NodeId> nodes;
  nodes.reserve(words.size());
  for (const std::string& word : words) nodes.push_back(find(word));
  return nodes;
}

std::vector<NodeId> read_roots(const std::string& path, NodeId num_nodes,
                               const std::vector<std::string>& node_names) {
  return at_place(path, [&] {
    const NodeFinder find(num_nodes, node_names);
    TextFile file(path);
    const TableLayout layout = find_layout(file, 1, [&](const Fields& row) {
      return !find.is_name(row[0]) &&
             is_one_of(column_key(row[0]), {"id", "node", "nodeid", "root", "roots", "name"});
    });
    std::vector<NodeId> nodes;
    std::vector<Chunk> chunks;
    const auto parse = [&](Chunk& chunk, std::string_view line) {
      // A name may hold what looks like a separator.
      if (split_fields(line, no_separator, chunk.fields) && chunk.fields.size() == 1 &&
          find.is_name(unescape(chunk.fields[0]))) {
        return chunk.nodes.push_back(find(unescape(chunk.fields[0])));
      }
      require_fields(line, layout.separator == no_separator ? ',' : layout.separator, chunk.fields);
      if (chunk.fields.size() > 1)
        fail(in_quotes(line), " has more than an id, but sampling by time is not available");
      if (!chunk.fields.empty()) chunk.nodes.push_back(find(unescape(chunk.fields[0])));
    };
    file.parse_lines(chunks, parse, [&] {
      for (Chunk& chunk : chunks) {
        nodes.insert(nodes.end(), chunk.nodes.begin(), chunk.nodes.end());
        chunk.nodes.clear();
      }
    });
    return nodes;
  });
}

}  // namespace hopfuse
