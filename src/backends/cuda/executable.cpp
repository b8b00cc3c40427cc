#include "backends/cuda/executable.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "backends/cuda/plan_launch.hpp"
#include "backends/cuda/stepping.hpp"

namespace reprise::cuda {
namespace {

using detail::PlanLaunch;

/// Leaves out loops' own launches, which are one invocation each.
template <class Visit>
void for_each_launch(const std::vector<detail::PlanStep>& steps, const Visit& visit) {
  for (const detail::PlanStep& step : steps) {
    if (const auto* launch = std::get_if<PlanLaunch>(&step.work)) {
      visit(*launch);
    } else {
      for_each_launch(std::get<detail::PlanLoop>(step.work).body, visit);
    }
  }
}

}  // namespace

std::unique_ptr<Memory> TablePool::take(u64 word_count) {
  constexpr u64 kLeastBytes = 512;
  const u64 size_bytes = std::bit_ceil(std::max(word_count * sizeof(u64), kLeastBytes));
  {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(spare_, size_bytes, [](const auto& table) { return table->size_bytes; });
    if (found != spare_.end()) {
      std::unique_ptr<Memory> table = std::move(*found);
      spare_.erase(found);
      return table;
    }
    spare_.reserve(kMostSpare);
  }
  return std::make_unique<Memory>(context_, detail::MemoryKind::device, size_bytes);
}

void TablePool::give_back(std::unique_ptr<Memory> table) noexcept {
  const std::scoped_lock lock(mutex_);
  if (table != nullptr && spare_.size() < kMostSpare) spare_.push_back(std::move(table));
}

Executable::Executable(const Context& context, const ServiceKernels& services, TablePool& tables,
                       std::shared_ptr<const detail::Plan> plan, bool overlaps_launches, Replays replays)
    : context_(context),
      services_(services),
      tables_(tables),
      plan_(std::move(plan)),
      overlaps_launches_(overlaps_launches),
      replays_(replays) {
  std::map<std::vector<u64>, std::size_t> known;
  for_each_launch(plan_->steps, [&](const PlanLaunch& launch) {
    if (std::ranges::all_of(launch.counts, [&](detail::Slot slot) { return plan_->is_constant(slot); })) return;
    const Program& program = program_of(launch);
    const GroupSize size = program.group_size();
    std::vector<u64> key{size.x,
                         size.y,
                         size.z,
                         program.resident_blocks(),
                         static_cast<u64>(launch.unit),
                         launch.count_address ? 1U : 0U};
    for (const detail::Slot slot : launch.counts) {
      key.insert(key.end(),
                 {plan_->is_constant(slot) ? plan_->constant(slot) : 0, std::min(slot, plan_->replay_words)});
    }
    const auto [entry, is_new] = known.try_emplace(std::move(key), sizes_.size());
    if (is_new) sizes_.push_back(&launch);
    size_of_[&launch] = entry->second;
  });
  needs_.resize(sizes_.size());
}

Executable::~Executable() {
  for (OnQueue& on_queue : on_queues_) tables_.give_back(std::move(on_queue.table));
}

std::unique_ptr<Memory> Executable::make_table(Queue& queue) {
  std::unique_ptr<Memory> table = tables_.take(plan_->replay_words + plan_->constants.size());
  std::vector<u64> constants = plan_->constants;
  constants[plan_->table_address - plan_->replay_words] = table->address;
  queue.write(table->address + plan_->replay_words * sizeof(u64), constants);
  return table;
}

void Executable::replay(detail::QueueIndex index, Queue& queue, std::span<const u64> words) {
  OnQueue& on_queue = on_queues_[index];
  if (on_queue.table == nullptr) on_queue.table = make_table(queue);
  if (replays_ == Replays::in_steps) return replay_in_steps(*plan_, queue, on_queue.table->address, words);
  for (std::size_t size = 0; size < sizes_.size(); ++size) {
    needs_[size] = {blocks_for(*sizes_[size], *plan_, words), program_of(*sizes_[size]).resident_blocks()};
  }
  const std::size_t place = on_queue.choice.choose(needs_);
  const std::vector<u32>& blocks = on_queue.choice.blocks(place);
  Built& built = on_queue.graphs[place];
  if (built.graph == nullptr || built.blocks != blocks) {
    const auto blocks_of = [&](const PlanLaunch& launch) {
      const auto size = size_of_.find(&launch);
      return size == size_of_.end() ? blocks_for(launch, *plan_, words) : blocks[size->second];
    };
    // The driver frees a graph that is replaced in flight only when it has finished.
    built = {blocks, std::make_unique<Graph>(context_, services_, *plan_, on_queue.table->address, blocks_of,
                                             overlaps_launches_)};
  }
  built.graph->launch(queue, words);
}

}  // namespace reprise::cuda
