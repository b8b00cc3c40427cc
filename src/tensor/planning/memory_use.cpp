#include "tensor/planning/memory_use.hpp"

#include <algorithm>
#include <numeric>

namespace reprise::lazy {
namespace {

/// Calls `visit(slot, is_written)` for each array that the task has in memory.
template <class Visit>
void for_each_array(const Task& task, const Visit& visit) {
  const auto visit_cluster = [&](const Cluster& cluster) {
    for (const Term& term : cluster.terms) {
      if (term.reads_memory()) visit(term.place.region.slot, false);
    }
    for (const Store& store : cluster.stores) visit(store.place.region.slot, true);
  };
  if (task.body) visit_cluster(*task.body);
  for (std::size_t index = 0; task.library != nullptr && index < task.library->operands.size(); ++index) {
    const Use& use = task.library->operands[index];
    if ((index == 1 || index == 2) && task.prologues.at(index - 1)) {
      visit_cluster(*task.prologues.at(index - 1));
    } else if (use.is_array() && !(index == 0 && task.body)) {
      visit(use.region.slot, use.source != Source::input);
    }
  }
}

}  // namespace

MemoryUse::MemoryUse(const Graph& graph, const std::deque<Task>& tasks, bool may_reuse)
    : lives(graph.arrays.size()), homes(graph.arrays.size()) {
  std::iota(homes.begin(), homes.end(), 0);
  for (u32 task = 0; task < tasks.size(); ++task) {
    for_each_array(tasks[task], [&](u32 slot, bool is_written) {
      std::optional<Life>& life = lives[slot];
      life = Life{life ? life->first : task, task, is_written || (life && life->is_written)};
    });
  }
  for (u32 task = 0; may_reuse && task < tasks.size(); ++task) {
    if (tasks[task].library == nullptr && !tasks[task].body->has_columns())
      reuse_inputs(graph, *tasks[task].body, task);
  }
}

// A result may replace an input that nothing can see any more, where each invocation reads only what it overwrites.
void MemoryUse::reuse_inputs(const Graph& graph, const Cluster& cluster, u32 task) {
  std::vector<u32> taken;
  for (const Store& store : cluster.stores) {
    const u32 result = store.place.region.slot;
    const ArrayInfo& made = graph.arrays[result];
    if (made.is_input || !made.flags.is_visible || lives[result]->first != task || store.place.region.is_part) continue;
    const auto reads_in_step = [&](const Term& term) {
      Place same = store.place;
      same.region.slot = term.place.region.slot;
      return term.kind == TermKind::load && !term.place.region.is_part && are_same(term.place, same) &&
             term.place.region.count == made.count;
    };
    const auto is_spare = [&](const Term& candidate) {
      if (candidate.kind != TermKind::load) return false;
      const u32 slot = candidate.place.region.slot;
      const auto is_harmless = [&](const Term& term) {
        return !term.reads_memory() || term.place.region.slot != slot || reads_in_step(term);
      };
      return graph.arrays[slot].flags.is_spare && graph.arrays[slot].type == made.type && lives[slot]->last == task &&
             cluster.stores.front().place.region.slot != slot && std::ranges::find(taken, slot) == taken.end() &&
             std::ranges::all_of(cluster.terms, is_harmless);
    };
    const auto spare = std::ranges::find_if(cluster.terms, is_spare);
    if (spare == cluster.terms.end()) continue;
    homes[result] = taken.emplace_back(spare->place.region.slot);
    lives[homes[result]]->is_written = true;
  }
}

}  // namespace reprise::lazy
