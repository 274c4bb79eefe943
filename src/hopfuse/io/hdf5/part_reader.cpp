#include "hopfuse/io/hdf5/part_reader.hpp"

#include "hopfuse/io/hdf5/arrays.hpp"
#include "hopfuse/io/hdf5/graph_reader.hpp"

namespace hopfuse::detail::hdf5 {
namespace {

bool is_laid_out_plainly(const Object& root) {
  if (root.integer_attribute("hopfuse_format") != std::vector{format_version}) return false;
  const Object graph = root.get("adjacency");
  const std::vector<std::int64_t> shape = graph.integer_attribute("shape");
  if (graph.text_attribute("encoding-type") != "csr_matrix" || shape.size() != 2 ||
      min(shape[0], shape[1]) < 0 || max(shape[0], shape[1]) > max_nodes || root.find("X")) {
    return false;
  }
  const std::int64_t edges = graph.get("indices").size();
  const auto fits = [&](const std::string& name, std::int64_t rows, std::size_t most_axes) {
    const auto array = root.find(name);
    if (!array) return true;
    const std::vector<std::int64_t> extents = array->shape();
    return !extents.empty() && extents.size() <= most_axes && extents[0] == rows &&
           !array->has_attribute("MATLAB_class") &&
           (name == "node_names" || array->type_class() != H5T_STRING);
  };
  // The scale of real times depends on them all.
  const auto times = graph.find("time");
  bool plain = (!times || times->type_class() == H5T_INTEGER) &&
               graph.get("indptr").shape() == std::vector{shape[0] + 1} && fits("x", shape[1], 2) &&
               fits("y", shape[0], 2) && fits("node_names", shape[0], 1);
  for (const char* name : mask_names) plain = plain && fits(name, shape[0], 1);
  for (const char* name : {"indices", "data", "time", "edge_id"}) {
    plain = plain && fits(concat("adjacency/", name), edges, 1);
  }
  return plain;
}

class TablePart final : public TableReadAs<TablePart> {
 public:
  TablePart(NodeTablePtr whole, std::int64_t first, std::int64_t end)
      : whole_(std::move(whole)), first_(first) {
    name = whole_->name;
    rows = end - first;
    columns = whole_->columns;
    needs_double = whole_->needs_double;
    chunk_rows = whole_->chunk_rows;
  }

  template <class T>
  void read_as(std::int64_t first, const MatrixRef<T>& block) const {
    whole_->read(first_ + first, block);
  }

 private:
  NodeTablePtr whole_;
  std::int64_t first_;
};

/// Sets the offsets of the rows, counted from their first edge, and that edge.
void read_offsets(const Object& indptr, std::int64_t end, std::int64_t rows, std::int64_t edges,
                  const Progress& progress, RawGraph& raw) {
  const NodeId first = raw.origin.node;
  raw.offsets = read_integers(Line::of(indptr).part(first, end + 1), progress);
  raw.origin.edge = raw.offsets(0);
  EdgeId before = 0;
  for (std::int64_t row = first; row <= end; ++row) {
    const EdgeId offset = raw.offsets(row - first);
    require(offset >= before && offset <= edges && (row > 0 || offset == 0) &&
                (row < rows || offset == edges),
            indptr.path(), "[", row, "] is ", offset, ", but it must rise from 0 to the ", edges,
            " edges");
    before = offset;
    raw.offsets(row - first) -= raw.origin.edge;
  }
}

}  // namespace

bool can_read_in_parts(const std::string& path, const ReadOptions& options) {
  if (options.undirected || options.reverse || options.header || options.names ||
      !options.columns.empty() ||
      !(options.adjacency + options.features + options.labels).empty()) {
    return false;
  }
  const QuietErrors quiet;
  try {
    return is_hdf5_file(path) && is_laid_out_plainly(Object::open_file(path, options.follow_links));
  } catch (const Error&) {
    return false;
  }
}

RawGraph read_part(const Object& root, const ReadOptions& options, int part, int parts,
                   NodeTables& tables) {
  const Object graph = root.get("adjacency");
  const Object indptr = graph.get("indptr");
  const std::vector<std::int64_t> shape = graph.integer_attribute("shape");
  const std::int64_t rows = shape[0];
  const std::int64_t edges = graph.get("indices").size();
  const auto first_row = [&](int of_part) {
    if (of_part == parts) return rows;
    const auto goal = static_cast<std::int64_t>(__int128_t{edges + rows} * of_part / parts);
    std::int64_t low = 0;
    for (std::int64_t high = goal > 0 ? rows : 0; low < high;) {
      const std::int64_t row = (low + high) / 2;
      const EdgeId offset = read_integers(Line::of(indptr).part(row, row + 1), nullptr)(0);
      offset < goal - row ? low = row + 1 : high = row;
    }
    return low;
  };
  const std::int64_t first = first_row(part);
  const std::int64_t end = first_row(part + 1);

  RawGraph raw;
  raw.layout = "hopfuse";
  raw.rows = end - first;
  raw.columns = shape[1];
  raw.origin.node = static_cast<NodeId>(first);
  read_offsets(indptr, end, rows, edges, options.progress, raw);
  const auto own_edges = [&](const Object& array) {
    return Line::of(array).part(raw.origin.edge, raw.origin.edge + raw.offsets(raw.rows));
  };
  const auto wanted = [&](bool is_wanted, const char* name) {
    return is_wanted ? root.find(name) : std::nullopt;
  };
  const Parts& read = options.parts;
  raw.sources = read_ids(own_edges(graph.get("indices")), raw.columns, options.progress);
  if (const auto weights = wanted(read.weights, "adjacency/data"))
    raw.weights = read_reals(own_edges(*weights), options.progress);
  if (const auto times = wanted(read.times, "adjacency/time"))
    read_times(own_edges(*times), raw, options.progress);
  if (const auto ids = wanted(read.edge_ids, "adjacency/edge_id"))
    raw.edge_ids = read_integers(own_edges(*ids), options.progress);
  if (const auto names = wanted(read.names, "node_names")) raw.names = names->read_strings();

  const auto table = [&](bool is_wanted, const char* name, std::int64_t from, std::int64_t to) {
    const auto array = wanted(is_wanted, name);
    return array ? std::make_unique<TablePart>(open_dense_table(*array), from, to) : nullptr;
  };
  const std::int64_t first_source =
      rows == raw.columns ? first : even_start(raw.columns, part, parts);
  const std::int64_t end_source =
      rows == raw.columns ? end : even_start(raw.columns, part + 1, parts);
  raw.own_sources = end_source - first_source;
  tables.features = table(true, "x", first_source, end_source);
  tables.labels = table(read.labels, "y", first, end);
  for (std::size_t i = 0; i < mask_names.size(); ++i)
    tables.masks[i] = table(read.labels, mask_names[i], first, end);
  return raw;
}

}  // namespace hopfuse::detail::hdf5
