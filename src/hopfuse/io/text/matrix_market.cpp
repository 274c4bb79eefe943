#include "hopfuse/io/text/edge_rows.hpp"
#include "hopfuse/io/text/readers.hpp"
#include "hopfuse/io/text/words.hpp"

namespace hopfuse::detail {

bool is_matrix_market(const TextFile& file) {
  std::string_view text = file.block();
  text.remove_prefix(min(text.find_first_not_of(" \t\r\n%"), text.size()));
  constexpr std::string_view banner = "matrixmarket";
  return lower_case(text.substr(0, banner.size())) == banner;
}

RawGraph read_matrix_market(TextFile& file, const Parts& parts) {
  std::string banner;
  while (banner.find('m') == std::string::npos) banner = lower_case(file.next_line().value_or("m"));
  Fields words;
  split_fields(std::string_view(banner).substr(banner.find('m')), blank_separator, words);
  require(words.size() == 5 && words[1] == "matrix" && words[2] == "coordinate" &&
              is_one_of(words[3], {"real", "double", "integer", "pattern"}) &&
              is_one_of(words[4], {"general", "symmetric", "skew-symmetric", "hermitian"}),
          "line ", file.line_number() - 1, ": ", in_quotes(banner),
          " is not a coordinate matrix that is real, integer or pattern, and general, symmetric or "
          "skew-symmetric");

  Fields sizes;
  while (sizes.empty()) {
    const std::optional<std::string_view> line = file.next_line();
    if (!line) fail("it ends before the line with the matrix's size");
    if (!split_fields(*line, blank_separator, sizes)) sizes.assign(1, *line);
  }
  const std::string place = concat("line ", file.line_number() - 1);
  std::array<std::int64_t, 3> size{-1, -1, -1};
  for (std::size_t i = 0; sizes.size() == 3 && i < 3; ++i)
    size[i] = parse_whole(sizes[i]).value_or(-1);
  const auto [rows, columns, entries] = size;
  require(rows >= 0 && columns >= 0 && entries >= 0, place,
          ": it must give the numbers of rows, columns and entries");
  require(max(rows, columns) <= max_nodes, place, ": it claims ", max(rows, columns),
          " nodes; the limit is ", max_nodes);
  require_memory<Kokkos::HostSpace>(
      concat("the ", rows, " rows and ", entries, " entries that ", place, " claims"),
      8.0 * static_cast<double>(rows) + 12.0 * static_cast<double>(entries));

  RowFormat format;
  format.target = 0;
  format.source = 1;
  if (words[3] != "pattern") format.weight = format.width++;
  format.shape = {rows, columns};
  RawGraph raw = read_edge_rows(file, format, parts);
  require(size_of(raw.sources) == entries, place, " announces ", entries,
          " entries, but there are ", raw.sources.size());
  raw.layout = "Matrix Market";
  raw.rows = rows;
  raw.columns = columns;
  if (words[4] != "general")
    raw.mirror =
        words[4] == "skew-symmetric" ? RawGraph::Mirror::skew : RawGraph::Mirror::symmetric;
  return raw;
}

}  // namespace hopfuse::detail
