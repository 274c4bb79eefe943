#include "hopfuse/io/triples.hpp"

#include <filesystem>

#include "hopfuse/io/text/name_table.hpp"
#include "hopfuse/io/text/table_layout.hpp"
#include "hopfuse/io/text/words.hpp"

namespace hopfuse {
namespace {

using namespace detail;

std::vector<Triple> read_split(const std::string& path, NameTable& entities, NameTable& relations) {
  TextFile file(path);
  const TableLayout layout = find_layout(file, 3, [](const Fields& row) {
    return row.size() == 3 && lower_case(row[0]) == "head" && lower_case(row[2]) == "tail";
  });
  std::vector<Triple> triples;
  Fields fields;
  while (const auto line = file.next_line()) {
    const bool closed = split_fields(*line, layout.separator, fields);
    if (closed && fields.empty()) continue;
    if (!closed || fields.size() != 3 || fields[0].empty() || fields[1].empty()) {
      fail("line ", file.line_number() - 1, ": ", in_quotes(*line),
           " is not a head, a relation and a tail");
    }
    triples.push_back(
        {entities.number(fields[0]), relations.number(fields[1]), entities.number(fields[2])});
  }
  return triples;
}

}  // namespace

KnowledgeGraph read_triples(const std::string& folder) {
  NameTable entities;
  NameTable relations;
  const auto read = [&](const std::string& name, bool needed) {
    for (const char* ending : {".txt", ".txt.gz"}) {
      const std::string path = std::filesystem::path(folder) / (name + ending);
      std::error_code ignored;
      if (std::filesystem::exists(path, ignored))
        return at_place(path, [&] { return read_split(path, entities, relations); });
    }
    require(!needed, folder, ": it is a folder, but has no train.txt of triples");
    return std::vector<Triple>();
  };
  KnowledgeGraph graph;
  graph.train = read("train", true);
  graph.valid = read("valid", false);
  graph.test = read("test", false);
  graph.entities = entities.take_names();
  graph.relations = relations.take_names();
  return graph;
}

}  // namespace hopfuse
