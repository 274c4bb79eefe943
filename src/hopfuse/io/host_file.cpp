#include "hopfuse/io/host_file.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "hopfuse/io/hdf5/graph_reader.hpp"
#include "hopfuse/io/hdf5/part_reader.hpp"
#include "hopfuse/io/hdf5/sparse.hpp"
#include "hopfuse/io/text/readers.hpp"
#include "hopfuse/io/triples.hpp"

namespace hopfuse::detail {
namespace {

using hdf5::Object;

bool exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

RawGraph training_graph(KnowledgeGraph triples) {
  RawGraph raw;
  raw.layout = "triples";
  raw.rows = raw.columns = static_cast<std::int64_t>(triples.entities.size());
  raw.sources = host_array<NodeId>("heads", static_cast<std::int64_t>(triples.train.size()));
  raw.targets = host_array<NodeId>("tails", size_of(raw.sources));
  for (std::size_t e = 0; e < triples.train.size(); ++e) {
    raw.sources(e) = triples.train[e].head;
    raw.targets(e) = triples.train[e].tail;
  }
  raw.names = std::move(triples.entities);
  raw.notes.push_back(concat(
      "the graph is train.txt, from head to tail and without its ", triples.relations.size(),
      " relations; entities are numbered in order of appearance, and /node_names keeps them"));
  return raw;
}

void refuse_other_flags(const ReadOptions& options, bool is_hdf5, bool is_edge_list) {
  require(is_hdf5 || options.adjacency.empty(), "--adjacency applies only to HDF5 files");
  require(is_edge_list || (options.columns.empty() && !options.header && !options.names),
          "--columns, --header and --names apply only to edge lists");
}

NodeTablePtr open_named_table(const std::string& place, bool holds_labels,
                              const std::optional<Object>& own, const ReadOptions& options,
                              RawGraph& raw) {
  if (const auto inside = own ? own->find(place) : std::nullopt)
    return hdf5::open_table(*inside, holds_labels);
  const std::size_t colon = exists(place) ? std::string::npos : place.rfind(':');
  const std::string file = place.substr(0, colon);
  require(exists(file), holds_labels ? "--labels " : "--features ", in_quotes(place),
          own ? " is neither a path inside it nor a file" : " is not a file");
  return at_place(file, [&] {
    if (!hdf5::is_hdf5_file(file)) {
      require(colon == std::string::npos, "it is not HDF5, so it has no paths inside");
      TextFile text(file, options.progress);
      return read_text_table(text, file, holds_labels, raw);
    }
    const Object root = Object::open_file(file, options.follow_links);
    const char* const usual = holds_labels ? "y" : root.find("X") ? "X" : "x";
    NodeTablePtr table = hdf5::open_table(
        root.get(colon == std::string::npos ? usual : place.substr(colon + 1)), holds_labels);
    table->name = concat(file, ':', table->name);
    return table;
  });
}

/// A vector saved as one row has the same values in the same order.
std::int64_t nodes_in(const NodeTable& table, std::int64_t nodes) {
  return table.rows == 1 && table.columns == nodes ? nodes : table.rows;
}

/// Nodes after the last that has an edge show only in the tables.
void settle_size(RawGraph& raw, const NodeTables& tables) {
  if (!raw.size_is_open) return;
  for (const NodeTablePtr* table : {&tables.features, &tables.labels, tables.masks.data()}) {
    if (!*table) continue;
    require((*table)->rows <= max_nodes, (*table)->name, " has ", (*table)->rows,
            " rows; the limit is ", max_nodes, " nodes");
    raw.rows = raw.columns = max(raw.rows, (*table)->rows);
    return;
  }
}

std::string misfit(const NodeTable& table, std::int64_t nodes) {
  return concat(table.name, " has ", table.rows, " rows, but the graph has ", nodes, " nodes",
                table.rows + 1 == nodes
                    ? "; if its ids count from 1, give the table a first column of ids, headed id"
                    : "");
}

Kokkos::View<double**, Kokkos::LayoutRight, Kokkos::HostSpace> read_whole(const NodeTable& table,
                                                                          std::int64_t nodes) {
  const auto values =
      allocate<double**>(Host(), table.name, nodes, table.rows == nodes ? table.columns : 1);
  table.read(0, MatrixRef<double>{values.data(), table.rows, table.columns, table.columns});
  return values;
}

void load_labels(const NodeTable& table, GraphFile<Kokkos::HostSpace>& file) {
  const auto values = read_whole(table, file.graph.num_nodes());
  const double* const begin = values.data();
  const auto is_class = [](double y) {
    return std::isnan(y) || (y == std::floor(y) && std::abs(y) <= 0x1p53);
  };
  if (values.size() != static_cast<std::size_t>(file.graph.num_nodes()) ||
      !std::all_of(begin, begin + values.size(), is_class)) {
    file.label_values = values;
    return;
  }
  file.labels = host_array<std::int64_t>("labels", file.graph.num_nodes());
  std::transform(begin, begin + values.size(), file.labels.data(),
                 [](double y) { return std::isnan(y) ? -1 : static_cast<std::int64_t>(y); });
}

void load_labels_and_masks(const NodeTables& tables, bool labels_were_named,
                           GraphFile<Kokkos::HostSpace>& file) {
  const std::int64_t nodes = file.graph.num_nodes();
  if (tables.labels && nodes_in(*tables.labels, nodes) == nodes) {
    load_labels(*tables.labels, file);
  } else if (tables.labels) {
    require(!labels_were_named, misfit(*tables.labels, nodes));
    file.notes.push_back(misfit(*tables.labels, nodes) + ", so it is left out");
  }
  const std::array<HostArray<std::uint8_t>*, 3> masks{&file.train_mask, &file.val_mask,
                                                      &file.test_mask};
  for (std::size_t i = 0; i < masks.size(); ++i) {
    const NodeTablePtr& table = tables.masks[i];
    if (!table) continue;
    if (nodes_in(*table, nodes) != nodes || table->rows * table->columns != nodes) {
      file.notes.push_back(table->name + " is not one flag for each node, so it is left out");
      continue;
    }
    const auto values = read_whole(*table, nodes);
    *masks[i] = host_array<std::uint8_t>("mask", nodes);
    std::transform(values.data(), values.data() + nodes, masks[i]->data(),
                   [](double flag) { return flag != 0; });
  }
}

HostFile finish(RawGraph&& raw, NodeTables tables, const std::optional<Object>& own,
                const ReadOptions& options) {
  if (!options.features.empty())
    tables.features = open_named_table(options.features, false, own, options, raw);
  if (!options.labels.empty())
    tables.labels = open_named_table(options.labels, true, own, options, raw);
  settle_size(raw, tables);
  HostFile result;
  GraphFile<Kokkos::HostSpace>& file = result.contents;
  file.layout = raw.layout;
  file.notes = raw.notes;
  static_cast<Dataset<Kokkos::HostSpace>&>(file) = assemble(raw, options);
  if (tables.features) {
    require(tables.features->rows == raw.own_sources.value_or(file.graph.num_sources()),
            misfit(*tables.features, file.graph.num_sources()));
    file.feature_width = tables.features->columns;
  }
  if (options.parts.labels) load_labels_and_masks(tables, !options.labels.empty(), file);
  result.features = std::move(tables.features);
  return result;
}

}  // namespace

HostFile read_on_host(const std::string& path, const ReadOptions& options) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    KnowledgeGraph triples = read_triples(path);
    return at_place(path, [&] {
      refuse_other_flags(options, false, false);
      return finish(training_graph(std::move(triples)), {}, std::nullopt, options);
    });
  }
  return at_place(path, [&] {
    if (hdf5::is_hdf5_file(path)) {
      refuse_other_flags(options, true, false);
      const Object root = Object::open_file(path, options.follow_links);
      NodeTables tables;
      RawGraph raw = hdf5::read_graph(root, options, tables);
      return finish(std::move(raw), std::move(tables), root, options);
    }
    const auto read_text = [&] {
      TextFile text(path, options.progress);
      const bool is_matrix = is_matrix_market(text);
      refuse_other_flags(options, false, !is_matrix);
      return is_matrix ? read_matrix_market(text, parts_to_read(options))
                       : read_edge_list(text, options);
    };
    return finish(read_text(), {}, std::nullopt, options);
  });
}

HostFile read_part_on_host(const std::string& path, const ReadOptions& options, int part,
                           int parts) {
  // What the other options ask for is done already.
  ReadOptions plain;
  plain.parts = options.parts;
  plain.progress = options.progress;
  NodeTables tables;
  RawGraph raw =
      hdf5::read_part(Object::open_file(path, options.follow_links), plain, part, parts, tables);
  return finish(std::move(raw), std::move(tables), std::nullopt, plain);
}

}  // namespace hopfuse::detail
