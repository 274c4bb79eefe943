#include <algorithm>

#include "cli/commands.hpp"
#include "cli/report.hpp"
#include "hopfuse/io/decimal.hpp"

namespace cli {
namespace {

using hopfuse::detail::concat;

Fact degree_quantiles(const hopfuse::detail::Csr& csr) {
  std::vector<hopfuse::NodeId> degrees(std::max(csr.rows, 1));
  for (hopfuse::NodeId v = 0; v < csr.rows; ++v) degrees[v] = csr.degree(v);
  Fact fact{"degree_quantiles", "{", ""};
  auto from = degrees.begin();
  for (const int percent : {0, 25, 50, 75, 90, 99, 100}) {
    const auto place = degrees.begin() + (degrees.end() - degrees.begin() - 1) * percent / 100;
    std::nth_element(from, place, degrees.end());
    from = place;
    fact.json += concat(percent > 0 ? ", \"" : "\"", percent, "\": ", *place);
    fact.text += concat(percent > 0 ? ", " : "", percent, "%: ", *place);
  }
  fact.json += '}';
  return fact;
}

}  // namespace

void run_on_host(const Context& context, const Info& info) {
  const Kokkos::DefaultHostExecutionSpace host;
  hopfuse::Parts parts;
  parts.features = parts.weights = parts.edge_ids = false;
  const auto file = load(host, context, info.input, parts);
  const auto& graph = file.graph;
  std::vector<Fact> facts{word("layout", file.layout), number("nodes", graph.num_nodes())};
  if (graph.num_sources() != graph.num_nodes())
    facts.push_back(number("sources", graph.num_sources()));
  facts.insert(
      facts.end(),
      {number("edges", graph.num_edges()), number("max_degree", graph.degrees().max_degree),
       degree_quantiles(graph.csr()), number("empty_rows", graph.degrees().empty_rows),
       flag("symmetric", hopfuse::is_symmetric(host, graph)),
       number("feature_width", file.feature_width),
       flag("labels", file.labels.size() + file.label_values.size() > 0),
       flag("node_names", !file.node_names.empty())});
  if (file.times.size() > 0) {
    const auto range =
        std::minmax_element(file.times.data(), file.times.data() + file.times.size());
    facts.push_back(
        number("time_min", hopfuse::detail::format_ticks(*range.first, file.time_scale)));
    facts.push_back(
        number("time_max", hopfuse::detail::format_ticks(*range.second, file.time_scale)));
  }
  context.terminal.clear();
  print_facts(facts, info.json);
}

}  // namespace cli
