#pragma once

#include "hopfuse/io/raw_graph.hpp"
#include "hopfuse/io/text/fields.hpp"
#include "hopfuse/io/text/text_file.hpp"

namespace hopfuse::detail {

/// What each line of an edge list or a Matrix Market file holds.
struct RowFormat {
  static constexpr std::size_t absent = ~std::size_t{0};

  char separator = blank_separator;
  /// A row may stop after the last column that is used, and may not go past `width`.
  std::size_t width = 2;
  std::size_t source = absent;
  std::size_t target = absent;
  std::size_t weight = absent;
  std::size_t time = absent;
  bool decimal_comma = false;
  bool dates = false;
  bool names = false;
  /// Keeps sources' names apart from targets'.
  bool bipartite = false;
  /// For a matrix, whose indices count from 1: its rows and columns.
  std::optional<std::pair<std::int64_t, std::int64_t>> shape;
};

/// Thrown for an integer id that cannot be a node number, so that the file is read again as names.
struct IdTooLarge {};

/// A whole number, also when it is written as 3.0 or 3e0.
std::optional<std::int64_t> parse_whole(std::string_view field);

/// Parses the rest of the file into edges. The sizes are left to the caller.
RawGraph read_edge_rows(TextFile& file, const RowFormat& format, const Parts& parts);

}  // namespace hopfuse::detail
