#include "hopfuse/sample/padded.hpp"

namespace hopfuse::detail {

void check_padded(const Request& request, const PaddedHops& hops) {
  const Fanouts& fanouts = request.selection.fanouts;
  for (int hop = 0; hop < fanouts.hops(); ++hop) {
    const std::int64_t width = padded_width(fanouts, hop);
    const auto check = [&](const char* array, const auto& values) {
      const bool contiguous = values.empty() || values.rows == 1 || values.row_stride == width;
      if (has_shape(values, request.roots.size, width) && contiguous) return;
      const std::string name = concat("samples.", array, '[', hop, ']');
      require_shape(name.c_str(), values, request.roots.size, "roots", width);
      fail(name, " must be contiguous, but its rows of ", width, " are ", values.row_stride,
           " apart");
    };
    check("hops", hops[hop].nodes);
    if (!hops[hop].edges.empty()) check("edges", hops[hop].edges);
    if (hops[hop].times.empty()) continue;
    check("times", hops[hop].times);
    require_edge_times(request.edges, "samples.times");
  }
}

template <class Exec>
void draw_padded(const Sampler<Exec>& sampler, const TimedRows& rows, std::int64_t expected_rows,
                 const Hops& hops, const std::array<Picks, max_hops>& picks, char* spill) {
  Hop hop{rows, hops.first, 0, expected_rows};
  for (int level = 0; level < hops.depth; ++level, ++hop.index) {
    hop.fanout = hops.fanouts[level];
    draw_picks(sampler, hop, picks[level], spill);
    const Rows children = hop.rows.children(picks[level].nodes, hop.fanout);
    hop.rows = {children, {picks[level].node_times, children.length}};
    hop.expected_rows *= hop.fanout;
  }
}

template <class Exec>
void write_padded(Sampler<Exec>& sampler, const PaddedHops& hops) {
  const Fanouts& fanouts = sampler.request.selection.fanouts;
  Hops drawn;
  for (; drawn.depth < fanouts.hops() && !hops[drawn.depth].nodes.empty(); ++drawn.depth) {
    drawn.fanouts[drawn.depth] = fanouts[drawn.depth];
  }
  const TimedRows roots = sampler.roots();
  std::array<Picks, max_hops> picks;
  char* const spill = sampler.workspace.carve([&](Arena& arena) {
    for (int h = 0; h < drawn.depth; ++h) {
      const PaddedHop& hop = hops[h];
      const bool passes_time = sampler.gives_nodes_times() && h + 1 < drawn.depth;
      picks[h] = {hop.nodes.data,
                  passes_time ? arena.take<Time>(roots.length * hop.nodes.columns) : nullptr,
                  hop.edges.empty() ? nullptr : hop.edges.data,
                  hop.times.empty() ? nullptr : hop.times.data};
    }
    return arena.take<char>(spill_bytes(sampler.machine, sampler.request));
  });
  draw_padded(sampler, roots, roots.length, drawn, picks, spill);
}

template <class Exec>
void sample_padded(const Exec& exec, const Request& request, const PaddedHops& hops) {
  check_padded(request, hops);
  Sampler<Exec> sampler(exec, request);
  write_padded(sampler, hops);
}

#define HOPFUSE_INSTANTIATE(Exec)                                                              \
  template void draw_padded(const Sampler<Exec>&, const TimedRows&, std::int64_t, const Hops&, \
                            const std::array<Picks, max_hops>&, char*);                        \
  template void write_padded(Sampler<Exec>&, const PaddedHops&);                               \
  template void sample_padded(const Exec&, const Request&, const PaddedHops&);
HOPFUSE_FOR_EACH_BACKEND(HOPFUSE_INSTANTIATE)

}  // namespace hopfuse::detail
