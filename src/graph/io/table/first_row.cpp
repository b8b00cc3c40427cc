#include "graph/io/table/first_row.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace reprise::graph {
namespace {

struct Counts {
  u64 nodes;
  u64 edges;
};

Counts counts_in(const SampleRow& row) {
  return {*to_count(row.field(0)), *to_count(row.field(row.field(2).empty() ? 1 : 2))};
}

// An undirected graph may list each edge from both ends.
bool could_count(const SampleRow& row, u64 later_edges) {
  const auto [nodes, edges] = counts_in(row);
  return edges == later_edges || (later_edges % 2 == 0 && edges == later_edges / 2 && edges > nodes);
}

// Which nodes the edges after the first have.
std::vector<bool> later_nodes(const EdgeSet& set) {
  std::vector<bool> is_used(set.node_count);
  for (const Edge edge : std::span(set.edges).subspan(1)) is_used[edge.source] = is_used[edge.target] = true;
  return is_used;
}

struct LaterIds {
  u64 count = 0;
  u64 greatest = 0;
  bool has_names = false;
};

LaterIds survey_later_ids(const EdgeSet& set, const std::vector<bool>& is_used) {
  LaterIds ids;
  for (u32 node = 0; node < set.node_count; ++node) {
    if (!is_used[node]) continue;
    const std::optional<u64> number = to_count((*set.ids)[node]);
    ids = {ids.count + 1, std::max(ids.greatest, number.value_or(0)), ids.has_names || !number};
  }
  return ids;
}

void drop_first_edge(EdgeSet& set) {
  set.edges.erase(set.edges.begin());
  if (!set.weights.empty()) set.weights.erase(set.weights.begin());
  NodeIds ids;
  std::vector<u32> renumbered(set.node_count, kNone);
  for (Edge& edge : set.edges) {
    for (u32* node : {&edge.source, &edge.target}) {
      if (renumbered[*node] == kNone) renumbered[*node] = ids.intern((*set.ids)[*node]);
      *node = renumbered[*node];
    }
  }
  set.node_count = ids.size();
  set.ids = std::move(ids);
}

void settle_counts(EdgeSet& set, const TableLayout& layout, const FileErrors& errors) {
  const SampleRow& row = layout.model;
  const auto [nodes, edges] = counts_in(row);
  const u64 later = set.edges.size() - 1;
  if (!could_count(row, later)) return;
  const std::vector<bool> is_used = later_nodes(set);
  const LaterIds ids = survey_later_ids(set, is_used);
  if (ids.count > nodes || (ids.count < nodes && ids.greatest > nodes)) return;
  // As an edge, the line would have a node that no other has and that is past the last.
  const bool is_no_edge = !is_used[set.edges.front().target] && (ids.has_names || edges > nodes);
  if (edges == later && is_no_edge) return drop_first_edge(set);
  throw errors.at(row.line, "an edge", excerpt(row.text) + ", which may be the numbers of nodes and edges",
                  kHeaderAdvice);
}

}  // namespace

bool may_count_edges(const TableLayout& layout, u64 edge_count) {
  if (layout.counts) return counts_in(*layout.counts).edges != edge_count;
  return layout.may_be_counts && edge_count >= 2 && could_count(layout.model, edge_count - 1);
}

void settle_first_row(EdgeSet& set, const TableLayout& layout, const FileErrors& errors) {
  if (layout.counts && counts_in(*layout.counts).edges != set.edges.size()) {
    throw errors.at(layout.counts->line,
                    fmt::format("{} edges, if this line counts them", counts_in(*layout.counts).edges),
                    std::to_string(set.edges.size()), "to skip the line, use --header");
  }
  if (set.edges.size() < 2) return;
  if (layout.may_be_counts) return settle_counts(set, layout, errors);
  if (!layout.may_be_header) return;
  const std::vector<bool> is_used = later_nodes(set);
  if (is_used[set.edges.front().source] || is_used[set.edges.front().target]) return;
  throw errors.at(layout.model.line, "an edge", excerpt(layout.model.text) + ", which may be a header", kHeaderAdvice);
}

}  // namespace reprise::graph
