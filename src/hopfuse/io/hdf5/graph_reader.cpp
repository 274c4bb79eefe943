#include "hopfuse/io/hdf5/graph_reader.hpp"

#include <algorithm>

#include "hopfuse/io/hdf5/arrays.hpp"
#include "hopfuse/io/hdf5/sparse.hpp"
#include "hopfuse/io/text/words.hpp"

namespace hopfuse::detail::hdf5 {
namespace {

/// Breadth first, and bounded, since hard links can form cycles.
std::vector<std::string> find_candidates(const Object& root) {
  constexpr std::size_t most_groups = 10'000;
  const bool is_anndata = root.find("obs").has_value() && root.find("var").has_value();
  std::vector<std::string> candidates;
  std::vector<std::string> groups{is_anndata ? (root.find("obsp") ? "/obsp" : "/obs") : ""};
  for (std::size_t i = 0; i < groups.size() && i < most_groups; ++i) {
    const Object group = root.get(groups[i]);
    if (is_sparse_matrix(group)) {
      candidates.push_back(group.path());
      continue;
    }
    if (!group.is_group()) continue;
    for (const std::string& name : group.members()) {
      if (name == "edge_index") {
        candidates.push_back(groups[i] + "/" + name);
      } else if (!is_one_of(name, {"x", "X", "y", "#refs#"}) && groups.size() < most_groups) {
        groups.push_back(groups[i] + "/" + name);
      }
    }
  }
  return candidates;
}

Object find_graph(const Object& root, const ReadOptions& options) {
  if (!options.adjacency.empty()) return root.get(options.adjacency);
  if (root.has_attribute("hopfuse_format")) return root.get("adjacency");
  for (const char* usual : {"edge_index", "obsp/connectivities"}) {
    if (const auto graph = root.find(usual)) return *graph;
  }
  std::vector<std::string> candidates = find_candidates(root);
  for (const std::string& named : {options.features, options.labels}) {
    const auto same = [&](const std::string& path) {
      return !named.empty() && (path == named || path.substr(1) == named);
    };
    candidates.erase(std::remove_if(candidates.begin(), candidates.end(), same), candidates.end());
  }
  require(!candidates.empty(),
          "it holds no edge_index and no sparse matrix; if the graph has another name, give it "
          "with --adjacency");
  if (candidates.size() > 1) {
    constexpr std::size_t most_listed = 20;
    std::string list;
    for (std::size_t i = 0; i < min(candidates.size(), most_listed); ++i)
      list += (i > 0 ? ", " : "") + candidates[i];
    fail("it holds several graphs (", list, candidates.size() > most_listed ? ", ..." : "",
         "); choose one with --adjacency");
  }
  return root.get(candidates[0]);
}

RawGraph read_edge_index(const Object& edges, const Object& beside, std::int64_t nodes,
                         const Parts& parts, const Progress& progress) {
  const std::vector<std::int64_t> shape = edges.shape();
  require(shape.size() == 2 && (shape[0] == 2 || shape[1] == 2), edges.path(),
          " must be shaped [2, E] or [E, 2]");
  const int axis = shape[0] == 2 ? 1 : 0;
  require_memory<Kokkos::HostSpace>(concat("the ", shape[axis], " edges of ", edges.path()),
                                    12.0 * static_cast<double>(shape[axis]));
  RawGraph raw;
  raw.layout = "edge_index";
  raw.sources = read_ids({edges, axis, 0}, nodes, progress);
  raw.targets = read_ids({edges, axis, 1}, nodes, progress);
  raw.rows = raw.columns = max(past_largest(raw.sources), past_largest(raw.targets));
  raw.size_is_open = true;
  if (const auto weights = parts.weights ? beside.find("edge_weight") : std::nullopt) {
    raw.weights = read_reals(edge_line(*weights, raw), progress);
  }
  if (const auto times = parts.times ? beside.find("edge_time") : std::nullopt) {
    read_times(edge_line(*times, raw), raw, progress);
  }
  return raw;
}

void open_tables(const Object& beside, const ReadOptions& options, NodeTables& tables) {
  for (const char* name : {"x", "X"}) {
    if (tables.features || !options.features.empty()) break;
    if (const auto x = beside.find(name)) tables.features = open_table(*x, false);
  }
  // Without features, these tell how many nodes there are even when they are not wanted.
  if (!options.parts.labels && tables.features) return;
  if (const auto y = options.labels.empty() ? beside.find("y") : std::nullopt)
    tables.labels = open_table(*y, true);
  for (std::size_t i = 0; i < mask_names.size(); ++i) {
    if (const auto mask = beside.find(mask_names[i])) tables.masks[i] = open_table(*mask, false);
  }
}

}  // namespace

RawGraph read_graph(const Object& root, const ReadOptions& options, NodeTables& tables) {
  const std::vector<std::int64_t> version = root.integer_attribute("hopfuse_format");
  if (!version.empty() && version[0] != format_version) {
    fail("it is in hopfuse format ", version[0], ", but this version reads format ",
         format_version);
  }
  const Object graph = find_graph(root, options);
  const std::string parent = graph.path().substr(0, graph.path().rfind('/'));
  const bool in_anndata = parent == "/obsp";
  const Object beside = root.get(in_anndata ? "" : parent);
  open_tables(beside, options, tables);

  const Parts parts = parts_to_read(options);
  const std::int64_t nodes = tables.features ? min(tables.features->rows, max_nodes) : max_nodes;
  RawGraph raw = graph.is_group() ? read_sparse_matrix(graph, parts, options.progress)
                                  : read_edge_index(graph, beside, nodes, parts, options.progress);
  if (in_anndata) raw.layout = "AnnData";
  if (!version.empty()) raw.layout = "hopfuse";
  if (const auto names = beside.find("node_names")) {
    raw.names = names->read_strings();
    const auto count = static_cast<std::int64_t>(raw.names.size());
    if (raw.size_is_open && count > raw.rows) raw.rows = raw.columns = count;
    require(count == raw.rows, names->path(), " has ", count, " names, but the graph has ",
            raw.rows, " nodes");
    raw.size_is_open = false;
  }
  return raw;
}

}  // namespace hopfuse::detail::hdf5
