#include "graph/io/numbered_edges.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace reprise::graph {
namespace {

// Every algorithm takes memory for each node, so a few bytes may not declare billions of them.
constexpr u64 kFreeNodes = u64{1} << 20U;
constexpr u64 kMostNodesPerEdge = 64;

}  // namespace

NumberedEdges::NumberedEdges(const TextFile& file, const ReadOptions& options, Text node_count, Text edge_count)
    : file_(file), options_(options), header_line_(file.line_number()), decimals_(options.decimal_mark) {
  const std::optional<u64> nodes = to_count(node_count);
  const std::optional<u64> edges = to_count(edge_count);
  if (!nodes || !edges) file.refuse_line("the numbers of nodes and edges");
  if (*nodes > kNone) file.refuse_line("at most 4294967295 nodes");
  set_.node_count = static_cast<u32>(*nodes);
  declared_edges_ = *edges;
}

u32 NumberedEdges::node(Text word) const {
  const u64 number = to_count(word).value_or(0);
  if (number >= 1 && number <= set_.node_count) return static_cast<u32>(number - 1);
  throw file_.errors().at(file_.line_number(), fmt::format("a node from 1 to {}", set_.node_count), excerpt(word));
}

void NumberedEdges::add(Edge edge, Text weight) {
  if (options_.with_weights && !weight.empty()) {
    set_.weights.resize(set_.edges.size(), 1);
    set_.weights.push_back(decimals_.parse_weight(weight, file_.line_number(), file_.errors(), "place of the weight"));
  }
  set_.edges.push_back(edge);
}

void NumberedEdges::refuse_count(u64 found, Text advice) const {
  throw file_.errors().at(header_line_, fmt::format("{} edges, as this line says", declared_edges_),
                          std::to_string(found),
                          advice.empty() && found < declared_edges_ ? "the file may be cut short" : advice);
}

Graph NumberedEdges::finish(Direction direction, Columns columns) && {
  decimals_.require_settled(file_.errors());
  decimals_.warn_of_range(file_.errors(), options_);
  const u64 most_nodes = std::max(kFreeNodes + kMostNodesPerEdge * set_.edges.size(), file_.line_number());
  if (set_.node_count > most_nodes) {
    throw file_.errors().at(header_line_, fmt::format("at most {} nodes for {} edges", most_nodes, set_.edges.size()),
                            std::to_string(set_.node_count), "in an edge list, only the nodes that have edges count");
  }
  if (!set_.weights.empty()) set_.weights.resize(set_.edges.size(), 1);
  set_.direction = direction;
  return make_graph(std::move(set_), std::move(columns));
}

}  // namespace reprise::graph
