#include <algorithm>

#include "cli/graph/rows/rows.hpp"

namespace reprise::cli {
namespace {

std::vector<std::string> names_of(const std::vector<graph::NamedColumn>& columns) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &graph::NamedColumn::name);
  return names;
}

Result describe(const JobInput& input) {
  const graph::Graph& graph = input.graph;
  const std::span<const u32> offsets = graph.array(graph::Array::offsets);
  const std::span<const u32> neighbours = graph.array(graph::Array::neighbours);
  std::vector<bool> has_edge(graph.node_count());
  u64 self_loops = 0;
  u64 parallel_edges = 0;
  for (u32 node = 0; node < graph.node_count(); ++node) {
    for (u32 arc = offsets[node]; arc < offsets[node + 1]; ++arc) {
      const u32 other = neighbours[arc];
      if (other < node && !graph.is_directed()) continue;
      has_edge[node] = has_edge[other] = true;
      self_loops += u64{other == node};
      parallel_edges += u64{arc > offsets[node] && other == neighbours[arc - 1]};
    }
  }
  return {.facts = {{"weighted", graph.is_weighted()},
                    {"self_loops", self_loops},
                    {"parallel_edges", parallel_edges},
                    {"isolated_nodes", static_cast<u64>(std::count(has_edge.begin(), has_edge.end(), false))},
                    {"node_columns", names_of(graph.columns().nodes)},
                    {"edge_columns", names_of(graph.columns().edges)}}};
}

}  // namespace

Algorithm info_row() {
  return {.name = "info",
          .summary = "Say what a file holds",
          .weights = WeightUse::by_default,
          .subject = Subject::graph,
          .needs_device = false,
          .needs_columns = true,
          .prepare = [](const Flags& /*flags*/) { return Job(describe); }};
}

}  // namespace reprise::cli
