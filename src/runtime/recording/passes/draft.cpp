#include "runtime/recording/passes/draft.hpp"

#include <algorithm>
#include <set>

#include "runtime/compile_pool.hpp"

namespace reprise::detail {
namespace {

// Bounds the time that optimising one plan takes.
constexpr std::size_t kMostNewKernels = 32;

void describe_argument(const DraftStep& step, u32 word, BufferUse& use) {
  const ir::Kernel& kernel = *step.code->kernel;
  for (std::size_t index = 0; index < kernel.memories.size(); ++index) {
    const ir::Memory& memory = kernel.memories[index];
    if (memory.space != ir::Space::buffer || ir::first_word(kernel, memory.parameter) != word) continue;
    use.size = step.launch.arguments[word + 1];
    use.element_bytes = memory.element.size_bytes;
    use.is_own = step.code->habits.memories[index].is_own;
  }
}

void collect_new_code(const std::vector<DraftStep>& list, std::set<const Code*>& found) {
  for (const DraftStep& step : list) {
    if (step.code != nullptr && !step.code->source) found.insert(step.code);
    collect_new_code(step.body, found);
  }
}

}  // namespace

Draft::Draft(DeviceState& target, const BuiltPlan& built, std::vector<u64> words, SizeClass& served)
    : device(target),
      plan{built.plan->replay_words, built.plan->constants, built.plan->table_address},
      sizes(plan, std::move(words), served),
      table_size(built.table_size),
      cuts_loops(target.backend->lowering().detect_cut_loops) {
  steps = read(built.plan->steps, built.notes);
}

DraftStep Draft::launch_of(const std::shared_ptr<DeviceKernel>& kernel, PlanLaunch launch) {
  const auto [entry, is_new] = recorded_.try_emplace(kernel.get());
  Code& code = entry->second;
  if (is_new) code = {{kernel, &kernel->lowered().kernel}, ir::habits_of(kernel->lowered().kernel), kernel};
  return {.launch = std::move(launch),
          .code = &code,
          .effort = {.instructions = code.habits.instructions, .has_loops_of_its_own = code.habits.has_loops},
          .description = "\"" + code.kernel->name + "\""};
}

std::vector<DraftStep> Draft::read(const std::vector<PlanStep>& list, const std::vector<StepNote>& notes) {
  std::vector<DraftStep> drafted(list.size());
  for (std::size_t index = 0; index < list.size(); ++index) {
    const StepNote& note = notes[index];
    DraftStep& step = drafted[index];
    if (const auto* loop = std::get_if<PlanLoop>(&list[index].work)) {
      step = {.loop = loop,
              .swapped_pairs = note.swapped_pairs,
              .body = read(loop->body, note.body),
              .description = loop->ends_early ? "repeat_while" : "repeat"};
    } else {
      step = launch_of(note.kernel, std::get<PlanLaunch>(list[index].work));
      if (note.kernel->can_print()) step.buffers.push_back({{kMessages}});
    }
    for (const BufferNote& buffer : note.buffers) {
      BufferUse& use = step.buffers.emplace_back(BufferUse{buffer});
      if (!buffer.word) continue;
      use.address = (step.loop != nullptr ? step.loop->enter : step.launch).arguments[*buffer.word];
      if (can_be_inlined(step)) describe_argument(step, *buffer.word, use);
    }
  }
  return drafted;
}

const Code* Draft::adopt(ir::Kernel kernel, bool is_disjoint) {
  const std::pair key{ir::hash(kernel), is_disjoint};
  if (const auto found = made_.find(key); found != made_.end()) return &found->second;
  if (made_.size() == kMostNewKernels) return nullptr;
  ir::Habits habits = ir::habits_of(kernel);
  return &(made_[key] = {std::make_shared<const ir::Kernel>(std::move(kernel)), std::move(habits), {}, is_disjoint});
}

Slot Draft::add_constants(std::span<const u64> values) {
  const auto first = static_cast<Slot>(plan.replay_words + plan.constants.size());
  plan.constants.insert(plan.constants.end(), values.begin(), values.end());
  return first;
}

Slot Draft::constant(u64 value) {
  const auto [entry, is_new] = constants_.try_emplace(value);
  if (is_new) entry->second = add_constants({&value, 1});
  return entry->second;
}

bool Draft::can_be_inlined(const DraftStep& step) const {
  if (step.code == nullptr || step.code->habits.must_stay_alone) return false;
  // A kernel that is just within the driver's turns would not be once it shares them.
  if (cuts_loops && step.effort.has_loops_of_its_own) return false;
  const GroupSize size = step.code->kernel->options.group_size;
  return size.y == 1 && size.z == 1 && holds(step.launch.counts[1], 1) && holds(step.launch.counts[2], 1);
}

bool Draft::may_fault(const DraftStep& step) {
  const ir::Lowered& lowered = step.code->source->lowered();
  return std::ranges::any_of(lowered.sites, [&](const ir::FaultSite& site) {
    using Kind = ir::FaultSite::Kind;
    if (site.kind != Kind::read && site.kind != Kind::write && site.kind != Kind::atomic) return true;
    const ir::Memory& memory = lowered.kernel.memories[site.memory];
    if (memory.space != ir::Space::buffer || !step.code->habits.memories[site.memory].is_own) return true;
    const Slot size = step.launch.arguments[ir::first_word(lowered.kernel, memory.parameter) + 1];
    return !sizes.is_within(step.launch.counts[0], invocations_in_unit(step), size);
  });
}

std::vector<PlanStep> Draft::write(const std::vector<DraftStep>& list, const Programs& programs) {
  std::vector<std::vector<Extent>> extents(list.size());
  for (std::size_t index = 0; index < list.size(); ++index) {
    for_each_buffer(list[index], [&](const BufferUse& use) { extents[index].push_back(use.note.extent); });
  }
  std::vector<std::vector<u32>> after = find_dependencies(extents);
  std::vector<PlanStep> written(list.size());
  for (std::size_t index = 0; index < list.size(); ++index) {
    const DraftStep& step = list[index];
    written[index].after = std::move(after[index]);
    if (step.loop != nullptr) {
      written[index].work.emplace<PlanLoop>(*step.loop).body = write(step.body, programs);
      continue;
    }
    PlanLaunch& launch = written[index].work.emplace<PlanLaunch>(step.launch);
    if (!step.code->source) launch.program = programs.at(step.code);
  }
  return written;
}

std::shared_ptr<const Plan> Draft::finish() {
  std::set<const Code*> used;
  collect_new_code(steps, used);
  const std::vector<const Code*> codes(used.begin(), used.end());
  Programs programs;
  for (const Code* code : codes) programs[code] = nullptr;
  compile_in_parallel(codes.size(), [&](std::size_t index) {
    if (is_compile_pool_closed()) throw Error(ErrorCode::disposed, "the process is exiting");
    programs.at(codes[index]) =
        device.backend->compile(*codes[index]->kernel, {Use::replayed, codes[index]->is_disjoint});
  });

  auto finished = std::make_shared<Plan>(plan);
  finished->constants[table_size - plan.replay_words] = plan.replay_words + plan.constants.size();
  finished->steps = write(steps, programs);
  return finished;
}

}  // namespace reprise::detail
