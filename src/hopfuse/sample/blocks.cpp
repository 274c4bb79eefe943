#include "hopfuse/sample/blocks.hpp"

#include "hopfuse/sample/block_draws.hpp"
#include "hopfuse/sample/vertices.hpp"

namespace hopfuse {
namespace detail {
namespace {

template <class Exec>
using BlockOn = Block<typename Exec::memory_space>;

struct BlockSize {
  std::int64_t destinations;
  std::int64_t edges;
  std::int64_t vertices;
};

BlockSize block_size(const Request& request, int hop, std::int64_t destinations,
                     std::int64_t edges) {
  const NodeId columns = request.edges.csr.columns;
  require(request.nodes() == columns, "the graph is ", request.nodes(), " x ", columns,
          ", but blocks need a square one");
  if (destinations + edges >= max_nodes) {
    fail<OutOfMemory>("block ", hop + 1, " needs room for ", destinations, " destinations and ",
                      edges, " edges; the limit is ", max_nodes - 1, " together");
  }
  // Only roots can be the same node twice.
  const std::int64_t distinct =
      request.selection.time.gives_nodes_times() ? max_nodes : request.roots.size + request.nodes();
  return {destinations, edges, min(destinations + edges, distinct)};
}

std::vector<BlockSize> worst_sizes(const Request& request) {
  const Selection& selection = request.selection;
  std::vector<BlockSize> sizes;
  std::int64_t destinations = request.roots.size;
  for (int hop = 0; hop < selection.fanouts.hops(); ++hop) {
    const std::int64_t picks = most_picks(selection, request.edges.degrees, hop);
    std::int64_t edges = destinations * picks;
    if (!selection.replace && !selection.time.gives_nodes_times()) {
      edges = min(edges, request.roots.size * picks + request.edges.csr.edges);
    }
    sizes.push_back(block_size(request, hop, destinations, edges));
    destinations = sizes.back().vertices;
  }
  return sizes;
}

double bytes_of(const Request& request, const BlockSize& size, EdgeOutputs outputs) {
  const bool timed = request.selection.time.gives_nodes_times();
  return static_cast<double>(size.edges) * bytes_per_pick(outputs) +
         static_cast<double>(size.vertices) * bytes_per_pick({false, timed}) +
         static_cast<double>(size.destinations) * sizeof(int);
}

template <class Exec>
BlockOn<Exec> allocate_block(const Exec& exec, const Request& request, const BlockSize& size,
                             EdgeOutputs outputs) {
  if (outputs.times) require_edge_times(request.edges, "outputs.times");
  // An allocation on a GPU takes as long as sampling a small batch, even if it is empty.
  const auto ints =
      allocate<int*>(exec, "block", size.destinations + size.edges + size.vertices + 4);
  std::int64_t used = 0;
  const auto take = [&](std::int64_t length) {
    used += length;
    return Kokkos::subview(ints, std::pair(used - length, used));
  };
  BlockOn<Exec> block;
  block.indices = take(size.edges);
  block.nodes = take(size.vertices);
  block.indptr = take(size.destinations + 1);
  block.counts = take(3);
  if (outputs.ids) block.edges = allocate<EdgeId*>(exec, "block", size.edges);
  if (outputs.times) block.edge_times = allocate<Time*>(exec, "block", size.edges);
  if (request.selection.time.gives_nodes_times())
    block.node_times = allocate<Time*>(exec, "block", size.vertices);
  return block;
}

template <class MemorySpace>
void check_block(const Request& request, int hop, const Block<MemorySpace>& block,
                 const BlockSize& size) {
  const auto check = [&](const char* name, const auto& array, std::int64_t needed) {
    require(static_cast<std::int64_t>(array.size()) >= needed, "blocks[", hop, "].", name, " has ",
            array.size(), " entries, but this call may need ", needed);
  };
  check("indptr", block.indptr, size.destinations + 1);
  check("indices", block.indices, size.edges);
  check("nodes", block.nodes, size.vertices);
  check("counts", block.counts, 3);
  if (request.selection.time.gives_nodes_times())
    check("node_times", block.node_times, size.vertices);
  if (block.edges.size() > 0) check("edges", block.edges, size.edges);
  if (block.edge_times.size() == 0) return;
  check("edge_times", block.edge_times, size.edges);
  require_edge_times(request.edges, "a block's edge_times");
}

template <class View>
auto* data_or_null(const View& view) {
  return view.size() > 0 ? view.data() : nullptr;
}

/// The hop from all the vertices of `above`, or without it from the roots.
template <class Exec>
Hop hop_below(const Sampler<Exec>& sampler, int index, const BlockOn<Exec>* above,
              std::int64_t most_rows) {
  const Request& request = sampler.request;
  Hop hop{sampler.roots(), index, request.selection.fanouts[index], most_rows};
  if (above != nullptr) {
    hop.rows = {Rows({above->nodes.data(), most_rows}, hop.rows.limit, above->counts.data() + 1)};
    if (sampler.gives_nodes_times()) hop.rows.times = {above->node_times.data(), most_rows};
  }
  if (sampler.gives_nodes_times() && !request.selection.time.roots) {
    hop.rows.untimed = request.roots.size;
  }
  return hop;
}

/// Past this, a table with a place for each node would be mostly waste.
constexpr std::int64_t nodes_per_item_to_hash = 32;

struct BlockScratch {
  OpenRow* opened;
  std::int64_t* scan;
  char* spill;
  NodeId* nodes;
  Time* times;
  NodeId* numbers;
  Vertices::Entry* table = nullptr;
  int* first_of_node = nullptr;

  template <class Exec>
  BlockScratch(Arena& arena, const Sampler<Exec>& sampler, const BlockSize& size)
      : opened(arena.take<OpenRow>(size.destinations)),
        scan(take_scan_scratch(arena)),
        spill(arena.take<char>(spill_bytes(sampler.machine, sampler.request))),
        nodes(arena.take<NodeId>(size.edges)),
        times(sampler.gives_nodes_times() ? arena.take<Time>(size.edges) : nullptr),
        numbers(arena.take<NodeId>(size.edges)) {
    const std::int64_t items = size.destinations + size.edges;
    const NodeId graph_nodes = sampler.request.nodes();
    if (items > 0 && !sampler.gives_nodes_times() &&
        graph_nodes <= nodes_per_item_to_hash * items) {
      first_of_node = arena.take<int>(graph_nodes);
    } else {
      table = arena.take<Vertices::Entry>(Vertices::table_size(items));
    }
  }
};

template <class Exec>
BlockScratch take_scratch(Sampler<Exec>& sampler, const BlockSize& size) {
  return sampler.workspace.carve([&](Arena& arena) { return BlockScratch(arena, sampler, size); });
}

template <class Exec>
void fill_block(Sampler<Exec>& sampler, const Hop& hop, const BlockOn<Exec>& block,
                const BlockSize& size, BlockDraws* draws = nullptr) {
  const BlockScratch scratch = take_scratch(sampler, size);
  const CountedHop counted{scratch.opened, block.indptr.data(), block.counts.data() + 2};
  const Picks picks{scratch.nodes, scratch.times, data_or_null(block.edges),
                    data_or_null(block.edge_times)};
  if (draws != nullptr) {
    draws->write(counted, picks);
  } else {
    count_picks(sampler, hop, counted, scratch.scan);
    draw_picks(sampler, hop, picks, scratch.spill, counted);
  }
  number_vertices(sampler,
                  {hop.rows, unbinding_time(sampler.rule.time.order), scratch.nodes, scratch.times,
                   scratch.table, scratch.first_of_node, scratch.numbers, block.indices.data(),
                   block.nodes.data(), block.node_times.data(), block.counts.data()},
                  size.edges, scratch.scan);
}

template <class Exec>
std::int64_t count_edges(Sampler<Exec>& sampler, const Hop& hop) {
  CountedHop counted;
  std::int64_t* const scan_scratch = sampler.workspace.carve([&](Arena& arena) {
    counted = CountedHop::take(arena, hop.rows.length);
    return take_scan_scratch(arena);
  });
  count_picks(sampler, hop, counted, scan_scratch);
  return read_value(sampler.exec, counted.total);
}

}  // namespace

template <class Exec>
BlocksOn<Exec> allocate_blocks(const Exec& exec, const Request& request, EdgeOutputs outputs) {
  const std::vector<BlockSize> sizes = worst_sizes(request);
  double bytes = 0;
  for (const BlockSize& size : sizes) bytes += bytes_of(request, size, outputs);
  require_memory<typename Exec::memory_space>("the blocks", bytes);
  BlocksOn<Exec> blocks;
  for (const BlockSize& size : sizes)
    blocks.push_back(allocate_block(exec, request, size, outputs));
  return blocks;
}

template <class Exec>
void fill_blocks(const Exec& exec, const Request& request, const BlocksOn<Exec>& blocks) {
  const std::vector<BlockSize> sizes = worst_sizes(request);
  require(blocks.size() == sizes.size(), "there are ", blocks.size(), " blocks, but ", sizes.size(),
          " fanouts");
  const int hops = request.selection.fanouts.hops();
  for (int h = 0; h < hops; ++h) check_block(request, h, blocks[h], sizes[h]);
  Sampler<Exec> sampler(exec, request);
  for (int h = 0; h < hops; ++h) {
    const Hop hop = hop_below(sampler, h, h > 0 ? &blocks[h - 1] : nullptr, sizes[h].destinations);
    fill_block(sampler, hop, blocks[h], sizes[h]);
  }
}

template <class Exec>
BlocksOn<Exec> exact_blocks(const Exec& exec, const Request& request, EdgeOutputs outputs) {
  Sampler<Exec> sampler(exec, request);
  return blocks_from(sampler, nullptr, outputs);
}

template <class Exec>
BlocksOn<Exec> blocks_from(Sampler<Exec>& sampler, BlockDraws* draws, EdgeOutputs outputs) {
  const Exec& exec = sampler.exec;
  const Request& request = sampler.request;
  BlocksOn<Exec> blocks;
  std::int64_t destinations = request.roots.size;
  for (int h = 0; h < request.selection.fanouts.hops(); ++h) {
    const Hop hop = hop_below(sampler, h, h > 0 ? &blocks.back() : nullptr, destinations);
    const BlockSize size = block_size(
        request, h, destinations, draws != nullptr ? draws->count(hop) : count_edges(sampler, hop));
    // Memory that is not yet written does not count as used, so both are weighed together.
    Arena measure;
    const BlockScratch measured(measure, sampler, size);
    require_memory<typename Exec::memory_space>(
        concat("block ", h + 1),
        bytes_of(request, size, outputs) + static_cast<double>(measure.used()));
    const BlockOn<Exec> block = allocate_block(exec, request, size, outputs);
    fill_block(sampler, hop, block, size, draws);
    blocks.push_back(trimmed(exec, block));
    destinations = static_cast<std::int64_t>(blocks.back().nodes.size());
  }
  sampler.workspace.fault()->throw_if_raised();
  return blocks;
}

}  // namespace detail

template <class Exec>
Block<typename Exec::memory_space> trimmed(const Exec& exec,
                                           const Block<typename Exec::memory_space>& block) {
  detail::require(block.counts.size() >= 3, "the block is not allocated");
  const auto [destinations, vertices, edges] =
      detail::read_value(exec, reinterpret_cast<const std::array<int, 3>*>(block.counts.data()));
  const auto cut = [](const auto& array, std::size_t size) {
    return Kokkos::subview(array, std::pair(std::size_t{0}, std::min(size, array.size())));
  };
  return {cut(block.indptr, destinations + 1),
          cut(block.indices, edges),
          cut(block.edges, edges),
          cut(block.edge_times, edges),
          cut(block.nodes, vertices),
          cut(block.node_times, vertices),
          block.counts};
}

#define HOPFUSE_INSTANTIATE(Exec)                                                          \
  template Blocks<Exec::memory_space> detail::allocate_blocks(const Exec&, const Request&, \
                                                              EdgeOutputs);                \
  template Blocks<Exec::memory_space> detail::exact_blocks(const Exec&, const Request&,    \
                                                           EdgeOutputs);                   \
  template Blocks<Exec::memory_space> detail::blocks_from(Sampler<Exec>&, BlockDraws*,     \
                                                          EdgeOutputs);                    \
  template void detail::fill_blocks(const Exec&, const Request&,                           \
                                    const Blocks<Exec::memory_space>&);                    \
  template Block<Exec::memory_space> trimmed(const Exec&, const Block<Exec::memory_space>&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse
