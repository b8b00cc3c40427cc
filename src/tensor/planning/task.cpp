#include "tensor/planning/task.hpp"

#include <algorithm>

namespace reprise::lazy {

std::pair<u32, u32> ops_of(const Graph& graph, const Task& task) {
  u32 first = task.position;
  u32 last = task.position;
  const auto widen = [&](const Cluster& cluster) {
    for (const Term& term : cluster.terms) {
      if (term.order == 0 || term.order % 2 != 0) continue;
      first = std::min(first, term.order / 2 - 1);
      last = std::max(last, term.order / 2 - 1);
    }
  };
  for (const std::optional<Cluster>* cluster : {&task.body, &task.vector, &task.prologues[0], &task.prologues[1]}) {
    if (*cluster) widen(**cluster);
  }
  std::ranges::for_each(task.siblings, widen);
  if (task.library != nullptr) first = std::min(first, graph.position_of(*task.library));
  return {graph.nodes[first].op, graph.nodes[last].op};
}

void for_each_array(const Task& task, detail::FunctionRef<void(u32 slot, bool is_written)> visit) {
  const auto visit_cluster = [&](const Cluster& cluster) {
    for (const Term& term : cluster.terms) {
      if (term.reads_memory()) visit(term.place.region.slot, false);
    }
    for (const Store& store : cluster.stores) visit(store.place.region.slot, true);
  };
  if (task.body) visit_cluster(*task.body);
  if (task.vector) visit_cluster(*task.vector);
  for (const Cluster& sibling : task.siblings) visit_cluster(sibling);
  for (std::size_t index = 0; task.library != nullptr && index < task.library->operands.size(); ++index) {
    const Use& use = task.library->operands[index];
    if ((index == 1 || index == 2) && task.prologues.at(index - 1)) {
      visit_cluster(*task.prologues.at(index - 1));
    } else if (use.is_array() && !(index == 0 && task.body)) {
      visit(use.region.slot, use.source != Source::input);
    }
  }
}

}  // namespace reprise::lazy
