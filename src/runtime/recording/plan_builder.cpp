#include "runtime/recording/plan_builder.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "runtime/recording/dependencies.hpp"
#include "runtime/recording/loop_control.hpp"
#include "runtime/recording/plan_programs.hpp"

namespace reprise::detail {
namespace {

using Base = ReplayWord::Base;

// Constants follow the replay's words in the table, so until those are counted a constant's slot has this bit.
constexpr Slot kConstantBit = Slot{1} << 31U;
constexpr u64 kUnbounded = std::numeric_limits<u64>::max();

/// A loop that swaps buffers. Its body takes their addresses from words that its control kernel rewrites.
struct SwappingLoop {
  SwappingLoop* outer;
  std::set<Root> roots = {};
  /// The word that the body reads, and the one that it starts from.
  std::map<std::pair<Root, Node>, std::pair<Slot, Slot>> addresses = {};
};

class PlanBuilder {
 public:
  PlanBuilder(DeviceState& device, Steps& steps, const Arena& arena, Tape& tape, Aliasing aliasing)
      : device_(device), steps_(steps), arena_(arena), tape_(tape), aliasing_(aliasing) {}

  BuiltPlan build() && {
    Plan& plan = *built_.plan;
    plan.table_address = fresh_constant(0);
    table_size_ = fresh_constant(0);
    for (const Step& step : steps_.list) {
      for (const RegionUse& use : step.uses) {
        if (is_write(use.mode)) written_spaces_.insert(extent_of(use.region, true).space);
      }
    }
    lower_kernels(device_, steps_.list);
    plan.steps = build_list(steps_.list, nullptr, nullptr, built_.notes);
    compile_programs(plan.steps, built_.kernels, variants_);
    plan.replay_words = static_cast<u32>(built_.words.size());
    plan.constants[table_size_ & ~kConstantBit] = plan.replay_words + plan.constants.size();
    for (const Slot slot : slot_numbers_) plan.constants[slot & ~kConstantBit] += plan.replay_words;
    renumber(plan.table_address);
    renumber(plan.steps);
    renumber(built_.table_size = table_size_);
    return std::move(built_);
  }

 private:
  std::vector<PlanStep> build_list(const std::vector<Step>& list, const LoopCommand* owner, SwappingLoop* loop,
                                   std::vector<StepNote>& notes) {
    std::vector<std::vector<Extent>> extents(list.size());
    std::vector<PlanStep> built(list.size());
    for (std::size_t index = 0; index < list.size(); ++index) {
      for (const RegionUse& use : list[index].uses) extents[index].push_back(extent_of(use.region, is_write(use.mode)));
      const u64 printers_before = printers_;
      if (list[index].launch != nullptr) {
        begin_lives(built[index].work.emplace<PlanLaunch>(build_launch(*list[index].launch, loop)), list[index], owner);
        notes.push_back(note_of(*list[index].launch));
      } else {
        StepNote& note = notes.emplace_back(note_of(*list[index].loop));
        begin_lives(built[index].work.emplace<PlanLoop>(build_loop(list[index], loop, note)).enter, list[index], owner);
      }
      if (printers_ > printers_before) extents[index].push_back(kMessages);
    }
    std::vector<std::vector<u32>> after = find_dependencies(extents);
    for (std::size_t index = 0; index < list.size(); ++index) built[index].after = std::move(after[index]);
    return built;
  }

  /// Lists the temporaries of `owner`'s body, or of the recording's own, that `step` is the first to use.
  void begin_lives(PlanLaunch& first, const Step& step, const LoopCommand* owner) {
    if (device_.memory_checker == nullptr) return;
    for (const RegionUse& use : step.uses) {
      const Root root = use.region.root;
      if (root.kind != Root::Kind::temporary) continue;
      const Steps::Temporary& temporary = steps_.temporaries[root.index];
      if (temporary.loop != owner || !begun_.insert(root).second) continue;
      first.unwritten.push_back({address_of({root, {}, temporary.size_bytes}, nullptr), slot_of(temporary.size_bytes)});
    }
  }

  [[nodiscard]] Extent extent_of(const Region& region, bool writes) const {
    const Root root = region.root;
    const bool is_temporary = root.kind == Root::Kind::temporary;
    if (!is_temporary && aliasing_ == Aliasing::possible) return {0, {0, kUnbounded}, writes};
    const u64 index = is_temporary ? arena_.compartment_of_temporary[root.index] : root.index;
    ByteRange range{0, kUnbounded};
    if (region.offset_bytes.is_constant) {
      range.begin = tape_.constant_value(region.offset_bytes);
      if (region.size_bytes.is_constant) range.end = range.begin + tape_.constant_value(region.size_bytes);
    }
    return {(static_cast<u64>(root.kind) << 32U) | index, range, writes};
  }

  BufferNote note_of(const AnyBuffer& buffer, bool reads, bool writes, std::optional<u32> word) {
    const Region region = steps_.region_of(buffer);
    BufferNote note{extent_of(region, writes), reads, word, region.size_bytes};
    if (region.root.kind == Root::Kind::temporary) note.temporary = region.root.index;
    return note;
  }

  /// For the launch that was built last.
  StepNote note_of(const LaunchCommand& launch) {
    StepNote note{.kernel = built_.kernels.back(), .variant = variants_.back()};
    if (launch.device_count) note.buffers.push_back(note_of(launch.device_count, true, false, std::nullopt));
    const KernelState& kernel = *Handles::state(launch.kernel);
    for (u32 index = 0, word = 0; index < launch.arguments.size();
         word += ir::word_count(kernel.ir.parameters[index++])) {
      const ir::ParameterEffects& effects = kernel.effects.parameters[index];
      if (!effects.reads && !effects.writes) continue;
      note.buffers.push_back(note_of(launch.arguments[index].buffer(), effects.reads, effects.writes, word));
    }
    return note;
  }

  StepNote note_of(const LoopCommand& loop) {
    StepNote note{.buffers = {note_of(loop.state, true, true, kStateWord), note_of(loop.turns, true, true, kTurnsWord)},
                  .swapped_pairs = static_cast<u32>(loop.swapped.size() / 2)};
    if (loop.flag) note.buffers.push_back(note_of(loop.flag, true, false, kFlagWord));
    for (u32 index = 0; index < loop.swapped.size(); ++index) {
      note.buffers.push_back(note_of(loop.swapped[index], true, true, kFirstPairWord + index / 2 * 3 + index % 2));
    }
    return note;
  }

  bool is_disjoint(const LaunchCommand& launch) {
    const auto& effects = Handles::state(launch.kernel)->effects.parameters;
    std::vector<Extent> extents;
    if (launch.device_count) extents.push_back(extent_of(steps_.region_of(launch.device_count), false));
    for (std::size_t index = 0; index < effects.size(); ++index) {
      if (!effects[index].reads && !effects[index].writes) continue;
      const Extent extent = extent_of(steps_.region_of(launch.arguments[index].buffer()), effects[index].writes);
      for (const Extent& other : extents) {
        if ((extent.writes || other.writes) && extent.space == other.space && extent.range.overlaps(other.range)) {
          return false;
        }
      }
      extents.push_back(extent);
    }
    return true;
  }

  /// A buffer that a loop swaps changes with its partner.
  bool is_unchanging(const Region& region, SwappingLoop* loop) {
    return !written_spaces_.contains(extent_of(region, false).space) &&
           (loop == nullptr || address_of(region, loop) == address_of(region, nullptr));
  }

  PlanLaunch build_launch(const LaunchCommand& launch, SwappingLoop* loop) {
    PlanLaunch built{.unit = launch.unit};
    for (const Argument& argument : launch.arguments) {
      if (argument.is_buffer()) {
        append_buffer(built, argument.buffer(), loop);
        if (is_unchanging(steps_.region_of(argument.buffer()), loop)) {
          built.unchanging.push_back(static_cast<u32>(&argument - launch.arguments.data()));
        }
      } else {
        for (const Node word : tape_.intern_words(argument.scalar())) built.arguments.push_back(slot_of(word));
      }
    }
    for (u32 axis = 0; axis < 3; ++axis) built.counts[axis] = slot_of(tape_.intern(launch.counts[axis]));
    if (launch.device_count) built.count_address = address_of(steps_.region_of(launch.device_count), loop);
    bind_kernel(built, launch.kernel, {Use::replayed, is_disjoint(launch)});
    if (built_.kernels.back()->can_print()) count_records(launch, loop != nullptr);
    return built;
  }

  void count_records(const LaunchCommand& launch, bool is_in_loop) {
    LaunchGrid grid{launch.unit};
    for (u32 axis = 0; axis < 3; ++axis) {
      const Node count = tape_.intern(launch.counts[axis]);
      grid.counts[axis] = count.is_constant && !is_in_loop ? std::max<u64>(tape_.constant_value(count), 1) : kUnbounded;
    }
    built_.record_words += most_record_words(built_.kernels.back()->lowered(), grid);
    ++printers_;
  }

  PlanLoop build_loop(const Step& step, SwappingLoop* outer, StepNote& note) {
    const LoopCommand& loop = *step.loop;
    SwappingLoop swapping{outer};
    for (const AnyBuffer& buffer : loop.swapped) swapping.roots.insert(steps_.region_of(buffer).root);
    PlanLoop built;
    built.body = build_list(step.body, &loop, &swapping, note.body);
    built.enter = build_control(loop, swapping, true);
    built.advance = build_control(loop, swapping, false);
    static_assert(kLoopGo == 0);
    built.go_address = address_of(steps_.region_of(loop.state), outer);
    built.max_turns = slot_of(tape_.intern(loop.max_turns));
    built.ends_early = static_cast<bool>(loop.flag);
    return built;
  }

  PlanLaunch build_control(const LoopCommand& loop, const SwappingLoop& swapping, bool enters) {
    PlanLaunch built{.counts = {constant(1), constant(1), constant(1)}};
    std::vector<Slot>& words = built.arguments;
    for (const AnyBuffer* buffer : {&loop.state, loop.flag ? &loop.flag : &loop.state, &loop.turns}) {
      append_buffer(built, *buffer, swapping.outer);
    }
    words.insert(words.end(), {built_.plan->table_address, table_size_});
    append_fault_slot(built);
    const u32 mode = (enters ? kLoopEnters : 0) | (loop.flag ? kLoopHasFlag : 0) |
                     (loop.at_cap == AtCap::fail ? kLoopFailsAtCap : 0);
    words.insert(words.end(), {slot_of(tape_.intern(loop.max_turns)), constant(mode), constant(kNotConvergedSite + 1)});
    for (std::size_t index = 0; index < loop.swapped.size(); index += 2) {
      const Region first = steps_.region_of(loop.swapped[index]);
      words.insert(words.end(),
                   {address_of(first, swapping.outer),
                    address_of(steps_.region_of(loop.swapped[index + 1]), swapping.outer), slot_of(first.size_bytes)});
    }
    for (const auto& [place, slots] : swapping.addresses) {
      const auto [moving, initial] = slots;
      words.insert(words.end(),
                   {slot_numbers_.emplace_back(fresh_constant(moving & ~kConstantBit)), enters ? initial : moving});
    }
    const auto pairs = static_cast<u32>(loop.swapped.size() / 2);
    bind_kernel(built, device_.builtins.loop_control(pairs, static_cast<u32>(swapping.addresses.size())),
                {Use::loop_control, false});
    return built;
  }

  void bind_kernel(PlanLaunch& built, const AnyKernel& traced, Variant variant) {
    if (const auto& error = Handles::state(traced)->error) throw Error(*error);
    std::shared_ptr<DeviceKernel> kernel = device_.kernels.find(traced);
    variants_.push_back(variant);
    if (kernel->can_print()) {
      built.arguments.insert(built.arguments.end(), {replay_word({Base::counters}), constant(ir::kMessageCounters),
                                                     replay_word({Base::records}), replay_word({Base::record_words}),
                                                     constant(built_.kernels.size())});
    }
    if (kernel->can_fault()) {
      append_fault_slot(built);
      built.arguments.push_back(constant(fault_ticket(static_cast<u32>(built_.kernels.size()))));
    }
    built_.kernels.push_back(std::move(kernel));
  }

  void append_fault_slot(PlanLaunch& built) {
    built_.can_fault = true;
    built.arguments.insert(built.arguments.end(), {replay_word({Base::claim}), constant(1), replay_word({Base::report}),
                                                   constant(ir::kReportWords)});
  }

  void append_buffer(PlanLaunch& built, const AnyBuffer& buffer, SwappingLoop* loop) {
    built.arguments.push_back(address_of(steps_.region_of(buffer), loop));
    built.arguments.push_back(slot_of(tape_.intern(buffer.extent())));
  }

  Slot address_of(const Region& region, SwappingLoop* loop) {
    const Root root = region.root;
    if (loop != nullptr) {
      const Slot outside = address_of(region, loop->outer);
      const auto moves_with = [&](Root swapped) {
        return aliasing_ == Aliasing::possible ? may_alias(swapped, root) : swapped == root;
      };
      if (std::ranges::none_of(loop->roots, moves_with)) return outside;
      const auto [entry, is_new] = loop->addresses.try_emplace({root, region.offset_bytes});
      if (is_new) entry->second = {fresh_constant(0), outside};
      return entry->second.first;
    }
    const auto from = [&](Node start) { return tape_.binary(ScalarOp::add, start, region.offset_bytes); };
    switch (root.kind) {
      case Root::Kind::parameter: return slot_of(from(tape_.address_of_parameter(root.index)));
      case Root::Kind::fixed: return slot_of(from(tape_.constant(steps_.fixed[root.index]->lease.address())));
      case Root::Kind::temporary: break;
    }
    return replay_word(
        {Base::arena, from(arena_.compartment_offsets_bytes[arena_.compartment_of_temporary[root.index]])});
  }

  Slot slot_of(Node node) {
    return node.is_constant ? constant(tape_.constant_value(node)) : replay_word({.node = node});
  }

  Slot replay_word(const ReplayWord& word) {
    const auto [entry, is_new] = replay_slots_.try_emplace(word, static_cast<Slot>(built_.words.size()));
    if (is_new) built_.words.push_back(word);
    return entry->second;
  }

  Slot constant(u64 value) {
    const auto [entry, is_new] = constant_slots_.try_emplace(value);
    if (is_new) entry->second = fresh_constant(value);
    return entry->second;
  }

  Slot fresh_constant(u64 value) {
    built_.plan->constants.push_back(value);
    return static_cast<Slot>(built_.plan->constants.size() - 1) | kConstantBit;
  }

  void renumber(Slot& slot) const {
    if ((slot & kConstantBit) != 0) slot = (slot & ~kConstantBit) + built_.plan->replay_words;
  }
  void renumber(PlanLaunch& launch) const {
    for (Slot& slot : launch.arguments) renumber(slot);
    for (Slot& slot : launch.counts) renumber(slot);
    if (launch.count_address) renumber(*launch.count_address);
    for (PlanRange& range : launch.unwritten) {
      renumber(range.address);
      renumber(range.size_bytes);
    }
  }
  void renumber(PlanLoop& loop) const {
    renumber(loop.enter);
    renumber(loop.body);
    renumber(loop.advance);
    renumber(loop.go_address);
    renumber(loop.max_turns);
  }
  void renumber(std::vector<PlanStep>& list) const {
    for (PlanStep& step : list) std::visit([&](auto& work) { renumber(work); }, step.work);
  }

  DeviceState& device_;
  Steps& steps_;
  const Arena& arena_;
  Tape& tape_;
  const Aliasing aliasing_;

  BuiltPlan built_{.plan = std::make_shared<Plan>()};
  std::map<ReplayWord, Slot> replay_slots_;
  std::unordered_map<u64, Slot> constant_slots_;
  Slot table_size_ = 0;
  std::set<Root> begun_;
  std::set<u64> written_spaces_;
  std::vector<Variant> variants_;
  u64 printers_ = 0;
  // Constants whose value is itself the slot of a constant.
  std::vector<Slot> slot_numbers_;
};

}  // namespace

BuiltPlan build_plan(DeviceState& device, Steps& steps, const Arena& arena, Tape& tape, Aliasing aliasing) {
  return PlanBuilder(device, steps, arena, tape, aliasing).build();
}

}  // namespace reprise::detail
