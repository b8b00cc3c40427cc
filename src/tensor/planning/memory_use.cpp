#include "tensor/planning/memory_use.hpp"

#include <algorithm>
#include <numeric>

namespace reprise::lazy {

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
    if (tasks[task].library == nullptr && !tasks[task].vector && !tasks[task].body->has_columns())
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
