#include "hopfuse/io/hdf5/sparse.hpp"

#include <algorithm>

#include "hopfuse/io/hdf5/arrays.hpp"
#include "hopfuse/io/hdf5/binsparse.hpp"
#include "hopfuse/io/text/words.hpp"

namespace hopfuse::detail::hdf5 {
namespace {

/// The major axis is the one that is compressed, or listed first.
struct ArrayNames {
  const char* layout;
  const char* offsets;
  const char* major;
  const char* minor;
  const char* values;
};

constexpr std::array<ArrayNames, 3> layouts{{
    {"SciPy", "indptr", "row", "indices", "data"},
    {"Binsparse", "pointers_to_1", "indices_0", "indices_1", "values"},
    {"MATLAB", "jc", "jc", "ir", "data"},
}};

const ArrayNames* names_in(const Object& object) {
  if (!object.is_group()) return nullptr;
  const std::vector<std::string> members = object.members();
  for (const ArrayNames& names : layouts) {
    for (const std::string& member : members) {
      if (member == names.offsets || (member == names.major && !object.get(member).is_group()))
        return &names;
    }
  }
  return nullptr;
}

/// What a layout's attributes say about its arrays.
struct Description {
  bool by_column = false;
  /// Empty if it must be found from the arrays.
  std::vector<std::int64_t> shape;
  bool one_value = false;
  bool is_complex = false;
  RawGraph::Mirror mirror = RawGraph::Mirror::none;
};

Description describe_binsparse(const std::string& json) {
  const BinsparseHeader header = parse_binsparse(json);
  const std::string format = lower_case(header.format);
  const bool by_column = is_one_of(format, {"csc", "dcsc", "cooc"});
  require(by_column || is_one_of(format, {"csr", "dcsr", "coo", "coor"}), "its format ",
          in_quotes(header.format), " is not a sparse matrix");
  const auto has = [](const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
  };
  const bool mirrored = has(header.structure, "symmetric") || has(header.structure, "hermitian");
  require(mirrored || is_one_of(header.structure, {"", "general"}), "its structure ",
          in_quotes(header.structure), " is not known");
  const auto mirror =
      has(header.structure, "skew") ? RawGraph::Mirror::skew : RawGraph::Mirror::symmetric;
  return {by_column, header.shape, has(header.value_type, "iso["),
          has(header.value_type, "complex"), mirrored ? mirror : RawGraph::Mirror::none};
}

Description describe(const Object& group, const ArrayNames& names) {
  const std::string_view layout = names.layout;
  if (layout == "Binsparse") {
    const auto json = group.text_attribute("binsparse");
    require(json.has_value(), "it lacks the attribute binsparse");
    return describe_binsparse(*json);
  }
  Description description;
  if (layout == "MATLAB") {
    description.by_column = true;
    description.shape = group.integer_attribute("MATLAB_sparse");
    description.shape.push_back(group.get(names.offsets).size() - 1);
    return description;
  }
  for (const char* attribute : {"encoding-type", "h5sparse_format", "format"}) {
    const std::string format = lower_case(group.text_attribute(attribute).value_or("dict"));
    if (format == "dict") continue;
    description.by_column = format.rfind("csc", 0) == 0;
    require(is_one_of(format.substr(0, 3), {"csr", "csc", "coo"}), "its ", attribute, " is ",
            in_quotes(format), ", but must be CSR, CSC or COO");
    break;
  }
  description.shape =
      group.integer_attribute(group.has_attribute("shape") ? "shape" : "h5sparse_shape");
  if (const auto stored = group.find("shape"); stored && description.shape.empty()) {
    const auto extents = read_integers(Line::of(*stored), nullptr);
    description.shape.assign(extents.data(), extents.data() + extents.size());
  }
  return description;
}

void read_values(const Object& group, const ArrayNames& names, const Description& description,
                 const Parts& parts, const Progress& progress, RawGraph& raw) {
  if (const auto values = parts.weights ? group.find(names.values) : std::nullopt) {
    require(!description.is_complex, values->path(),
            " holds complex numbers, but real numbers are needed");
    if (description.one_value) {
      require(values->size() == 1, values->path(), " is iso, but has ", values->size(), " values");
      raw.weights = host_array<double>("weights", size_of(raw.sources));
      std::fill_n(raw.weights.data(), raw.weights.size(),
                  read_reals(Line::of(*values), nullptr)(0));
    } else {
      raw.weights = read_reals(edge_line(*values, raw), progress);
    }
  }
  if (const auto times = parts.times ? group.find("time") : std::nullopt) {
    read_times(edge_line(*times, raw), raw, progress);
  }
  if (const auto ids = parts.edge_ids ? group.find("edge_id") : std::nullopt) {
    raw.edge_ids = read_integers(edge_line(*ids, raw), progress);
  }
}

/// Reads the pattern as if it were stored by row.
RawGraph read_pattern(const Object& group, const ArrayNames& names, const Description& description,
                      const Progress& progress) {
  const auto offsets = group.find(names.offsets);
  const auto major =
      std::string_view(names.major) != names.offsets ? group.find(names.major) : std::nullopt;
  const bool sized = !description.shape.empty();
  RawGraph raw;
  raw.rows = sized     ? description.shape[description.by_column ? 1 : 0]
             : offsets ? offsets->size() - 1
                       : max_nodes;
  raw.columns = sized ? description.shape[description.by_column ? 0 : 1] : max_nodes;
  require(min(raw.rows, raw.columns) >= 0 && max(raw.rows, raw.columns) <= max_nodes, "it claims ",
          min(raw.rows, raw.columns) < 0 ? min(raw.rows, raw.columns) : max(raw.rows, raw.columns),
          " nodes, but a graph has 0 to ", max_nodes);
  // An all-zero MATLAB matrix has only its offsets.
  if (const auto minor = group.find(offsets || group.find(names.minor) ? names.minor : "col")) {
    raw.sources = read_ids(Line::of(*minor), raw.columns, progress);
  }
  if (major) raw.targets = read_ids(Line::of(*major), raw.rows, progress);
  if (!sized)
    raw.columns = max(past_largest(raw.sources), offsets ? raw.rows : past_largest(raw.targets));
  if (!offsets) {
    if (!sized) raw.rows = raw.columns;
    return raw;
  }
  const std::int64_t compressed = major ? size_of(raw.targets) : raw.rows;
  require(offsets->size() == compressed + 1, offsets->path(), " has ", offsets->size(),
          " values, but the shape needs ", compressed + 1);
  raw.offsets = read_integers(Line::of(*offsets), progress);
  if (major) {
    // Doubly compressed: only the listed rows have offsets.
    const auto listed =
        std::exchange(raw.targets, expand_offsets(raw.offsets, raw.sources, raw.columns));
    host_for("hopfuse::name_rows", size_of(raw.targets),
             [&](EdgeId e) { raw.targets(e) = listed(raw.targets(e)); });
    raw.offsets = {};
  }
  return raw;
}

}  // namespace

bool is_sparse_matrix(const Object& object) { return names_in(object) != nullptr; }

RawGraph read_sparse_matrix(const Object& group, const Parts& parts, const Progress& progress) {
  const ArrayNames* const names = names_in(group);
  if (names == nullptr)
    fail(group.path(), " is not a sparse matrix: it has no indptr, pointers_to_1 or jc");
  const Description description = at_place(group.path(), [&] { return describe(group, *names); });
  require(description.shape.empty() || description.shape.size() == 2, "the shape of ", group.path(),
          " has ", description.shape.size(), " extents, but must have 2");
  RawGraph raw = read_pattern(group, *names, description, progress);
  raw.layout = names->layout;
  raw.mirror = description.mirror;
  at_place(group.path(), [&] {
    if (raw.offsets.size() == 0) {
      require(raw.targets.size() == raw.sources.size(), "it has ", raw.targets.size(),
              " row indices but ", raw.sources.size(), " column indices");
    } else if (description.by_column) {
      raw.targets = expand_offsets(std::exchange(raw.offsets, {}), raw.sources, raw.columns);
    }
  });
  if (description.by_column) {
    std::swap(raw.sources, raw.targets);
    std::swap(raw.rows, raw.columns);
  }
  read_values(group, *names, description, parts, progress, raw);
  return raw;
}

NodeTablePtr open_table(const Object& object, bool holds_labels) {
  if (!object.is_group()) {
    const bool names = holds_labels && object.type_class() == H5T_STRING;
    return names ? class_table(object.path(), object.read_strings()) : open_dense_table(object);
  }
  if (const auto codes = object.find("codes")) return open_dense_table(*codes);
  NodeTablePtr table = sparse_table(object.path(), read_sparse_matrix(object, {}, nullptr));
  const auto values = object.find(names_in(object)->values);
  table->needs_double = values && is_wider_than_float(*values);
  return table;
}

}  // namespace hopfuse::detail::hdf5
