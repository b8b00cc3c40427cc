#include "tensor/planning/survey.hpp"

#include <algorithm>

#include "tensor/planning/dots.hpp"

namespace reprise::lazy {

Survey::Survey(const Graph& graph, bool has_dots)
    : graph_(graph),
      writes_(graph.arrays.size()),
      follows_kernel_(graph.arrays.size()),
      is_dots_(graph.arrays.size()),
      uses_(graph.arrays.size()) {
  for (const Node& node : graph.nodes) {
    for (const Use& use : node.operands) {
      const u32 slot = use.region.slot;
      if (use.source == Source::target || use.source == Source::input) ++uses_[slot];
      if (use.source != Source::target) continue;
      (graph.arrays[slot].flags.is_exposed ? exposed_writes_ : writes_[slot]).push_back(graph.position_of(node));
    }
    if (node.output().source != Source::result) continue;
    const u32 slot = node.output().region.slot;
    const auto follows = [&](const Use& use) { return use.is_array() && follows_kernel_[use.region.slot]; };
    follows_kernel_[slot] = node.kind() == OpKind::reduction || node.kind() == OpKind::product ||
                            (node.kind() == OpKind::map && std::ranges::any_of(node.inputs(), follows));
    is_dots_[slot] = has_dots && VectorProduct::of(graph, node);
  }
}

bool Survey::is_overtaken(const Node& node, u32 position) const {
  return std::ranges::any_of(node.inputs(), [&](const Use& use) {
    if (!use.is_array()) return false;
    const auto& writes = graph_.arrays[use.region.slot].flags.is_exposed ? exposed_writes_ : writes_[use.region.slot];
    const auto next = std::ranges::upper_bound(writes, graph_.position_of(node));
    return next != writes.end() && *next < position;
  });
}

bool Survey::can_take_dots(const Node& node) const {
  return node.kind() == OpKind::map && std::ranges::any_of(node.inputs(), [&](const Use& use) {
           const u32 slot = use.region.slot;
           return use.is_array() && is_dots_[slot] && uses_[slot] == 1 && !graph_.arrays[slot].flags.is_visible &&
                  graph_.arrays[slot].count.example() == node.output().region.count.example();
         });
}

}  // namespace reprise::lazy
