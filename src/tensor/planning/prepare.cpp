#include "tensor/planning/prepare.hpp"

#include <algorithm>

#include "tensor/planning/team_shape.hpp"

namespace reprise::lazy {
namespace {

Use as_input(Use result) {
  result.source = Source::input;
  return result;
}

void drop_dead_nodes(Graph& graph) {
  std::vector<bool> is_needed;
  is_needed.reserve(graph.arrays.size());
  for (const ArrayInfo& array : graph.arrays) is_needed.push_back(array.flags.is_visible);
  std::vector<Node> kept;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const auto writes_needed = [&](const Use& use) { return use.source < Source::input && is_needed[use.region.slot]; };
    // A user's kernel may print or assert.
    if (node->kind() != OpKind::custom && std::ranges::none_of(node->operands, writes_needed)) continue;
    for (const Use& use : node->operands) {
      if (use.is_array()) is_needed[use.region.slot] = true;
    }
    kept.push_back(std::move(*node));
  }
  graph.nodes.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

// The fuser takes the copy away again where each element is read by the invocation that writes it.
void separate_from_target(Graph& graph, Node& assignment, std::vector<Node>& nodes) {
  Use& value = assignment.operands[1];
  if (!value.is_array() || !graph.may_overlap(value.region.slot, assignment.output().region.slot)) return;
  const Use copy = graph.add_array(value.type, assignment.sizes);
  nodes.push_back({OpCode::copy, value.type, 0, assignment.sizes, {copy, value}, 1, assignment.op});
  value = as_input(copy);
}

void stage_reduction(Graph& graph, Node& reduction, std::vector<Node>& nodes) {
  if (product(reduction.columns()).is_always(1)) {
    reduction.code = OpCode::copy;
    return;
  }
  const i64 parts = parts_for(reduction);
  if (parts == 1) return;
  Sizes sizes(reduction.rows().begin(), reduction.rows().end());
  sizes.emplace_back(parts);
  const Use partials = graph.add_array(reduction.type, sizes);
  Node& first = nodes.emplace_back(reduction);
  first.parts = parts;
  first.operands[0] = partials;
  reduction.detail = 1;
  reduction.sizes = sizes;
  reduction.operands[1] = as_input(partials);
}

}  // namespace

void prepare(Graph& graph) {
  drop_dead_nodes(graph);
  std::vector<Node> nodes;
  for (Node& node : graph.nodes) {
    if (node.kind() == OpKind::assignment) separate_from_target(graph, node, nodes);
    if (node.kind() == OpKind::reduction) stage_reduction(graph, node, nodes);
    nodes.push_back(std::move(node));
  }
  graph.nodes = std::move(nodes);
}

}  // namespace reprise::lazy
