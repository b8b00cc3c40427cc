#include "runtime/recording/passes/composer.hpp"

#include <algorithm>

#include "ir/passes/hidden_parameters.hpp"
#include "ir/passes/inline_kernel.hpp"

namespace reprise::detail {
namespace {

using ir::Op;
using ir::ValueId;
constexpr ScalarType kU32 = ScalarType::u32;
constexpr ScalarType kU64 = ScalarType::u64;

/// The parameters before those with which a kernel prints and reports.
std::size_t own_parameters(const Code& code) {
  constexpr std::size_t kForEach = 3;
  const std::size_t all = code.kernel->parameters.size();
  if (!code.source) return all;
  return all - (code.source->can_fault() ? kForEach : 0) - (code.source->can_print() ? kForEach : 0);
}

}  // namespace

Composer::Composer(Draft& draft, std::string name, Form form, u32 group_size)
    : draft_(draft), form_(form), kernel_{.name = std::move(name), .options = {.group_size = {group_size}}} {
  ir::add_hidden_scalar(kernel_, kU32);
  made_.launch.arguments.emplace_back();
}

u32 Composer::buffer(Slot address, Slot size, ElementType type) {
  const auto [entry, is_new] =
      buffers_.try_emplace({address, size, type.scalar, type.lanes, type.alignment_bytes, type.size_bytes},
                           static_cast<u32>(kernel_.memories.size()));
  if (is_new) {
    kernel_.memories.push_back({.element = type, .parameter = static_cast<u32>(kernel_.parameters.size())});
    kernel_.parameters.push_back({Parameter::Kind::buffer, type});
    made_.launch.arguments.insert(made_.launch.arguments.end(), {address, size});
  }
  return entry->second;
}

ValueId Composer::word(Slot slot) {
  const auto [entry, is_new] = words_.try_emplace(slot);
  if (is_new) {
    entry->second = ir::add_hidden_scalar(kernel_, kU64);
    made_.launch.arguments.push_back(slot);
  }
  return builder_.define({.op = Op::argument, .type = kU64, .target = entry->second});
}

// A row holds the words themselves if all are constants, and otherwise their slots.
ValueId Composer::word_of_turn(std::span<const Slot> slots, ValueId turn) {
  const Plan& plan = draft_.plan;
  const u32 table = buffer(plan.table_address, draft_.table_size, ir::element_type(kU64));
  const auto load = [&](ValueId index) {
    return builder_.define({.op = Op::load, .type = kU64, .target = table, .operands = {index}});
  };
  const ValueId first_row = builder_.define({.op = Op::argument, .type = kU32});
  const ValueId row = builder_.binary(Op::add, first_row, builder_.constant(kU32, rows_.size()));
  const ValueId entry = load(turn == ir::kNoValue ? row : builder_.binary(Op::add, row, turn));
  const bool are_constant = std::ranges::all_of(slots, [&](Slot slot) { return plan.is_constant(slot); });
  for (const Slot slot : slots) rows_.push_back(are_constant ? plan.constant(slot) : slot);
  return are_constant ? entry : load(entry);
}

ValueId Composer::count_of(const DraftStep& step) {
  const ValueId cap = builder_.cast(kU32, word(step.launch.counts[0]));
  if (!step.launch.count_address) return cap;
  const u32 memory = buffer(*step.launch.count_address, draft_.constant(1), ir::element_type(kU32));
  const ValueId count =
      builder_.define({.op = Op::load, .type = kU32, .target = memory, .operands = {builder_.constant(kU32, 0)}});
  // The launch may write its own count.
  builder_.statement({.op = Op::barrier});
  return builder_.binary(Op::min, cap, count);
}

ValueId Composer::id_in_group(const DraftStep& step, const ir::Instruction& id, ValueId count) {
  if (id.immediate != 0) return builder_.constant(kU32, id.op == Op::group_count ? 1 : 0);
  const u32 size = step.code->kernel->options.group_size.x;
  const bool is_one_group = size >= kernel_.options.group_size.x;
  const auto by_size = [&](Op op, ValueId value) { return builder_.binary(op, value, builder_.constant(kU32, size)); };
  if (id.op == Op::group_count) {
    if (step.launch.unit == GridUnit::groups) return count;
    return by_size(Op::divide, builder_.binary(Op::add, count, builder_.constant(kU32, size - 1)));
  }
  if (id.op == Op::group_id && is_one_group) return builder_.constant(kU32, 0);
  const ValueId lane = builder_.emit(Op::local_id, kU32, {});
  if (id.op == Op::global_id || is_one_group) return lane;
  return by_size(id.op == Op::group_id ? Op::divide : Op::remainder, lane);
}

void Composer::add_launch(const Round& round, std::size_t place, ValueId turn) {
  const DraftStep& step = round.all[place];
  const ir::Kernel& inner = *step.code->kernel;
  const std::vector<Slot>& arguments = step.launch.arguments;
  const ValueId count = form_ == Form::one_group ? count_of(step) : ir::kNoValue;

  const auto buffer_of = [&](u32 parameter) {
    const u32 first = ir::first_word(inner, parameter);
    return buffer(arguments[first], arguments[first + 1], inner.parameters[parameter].type);
  };
  const auto word_of = [&](u32 parameter, u32 offset) {
    std::vector<Slot> slots;
    for (std::size_t index = place; index < round.all.size(); index += round.period) {
      slots.push_back(round.all[index].launch.arguments[ir::first_word(inner, parameter) + offset]);
    }
    // A launch's number is seldom needed, and so should hold no register.
    const bool is_argument = parameter < own_parameters(*step.code) &&
                             std::ranges::all_of(slots, [&](Slot slot) { return slot == slots.front(); });
    return is_argument ? word(slots.front()) : word_of_turn(slots, turn);
  };
  const auto id_of = [&](const ir::Instruction& id) {
    return form_ == Form::one_group ? id_in_group(step, id, count) : ir::kNoValue;
  };
  ir::Inlining inlining{buffer_of, word_of, id_of};
  if (step.code->habits.computes_with_floats) kernel_.options.math = inner.options.math;
  if (step.code->habits.computes_with_floats && inner.options.math != Math::strict) {
    // Each launch and turn has a zero that looks unlike the last.
    if (!hidden_zero_) hidden_zero_ = builder_.new_variable(kU32);
    const ValueId last =
        builder_.binary(Op::multiply, builder_.load_variable(*hidden_zero_), builder_.constant(kU32, 3));
    inlining.hidden_zero = builder_.binary(Op::add, last, builder_.cast(kU32, word(draft_.constant(0))));
    builder_.store_variable(*hidden_zero_, inlining.hidden_zero);
  }
  if (form_ == Form::same_grid) return ir::inline_kernel(builder_, inner, inlining);

  // With whole groups of our own size, all take part or none, and the condition must show that.
  const u32 in_unit = invocations_in_unit(step);
  const ValueId unit =
      in_unit == kernel_.options.group_size.x
          ? builder_.constant(kU32, 0)
          : builder_.binary(Op::divide, builder_.emit(Op::local_id, kU32, {}), builder_.constant(kU32, in_unit));
  builder_.if_(builder_.compare(Op::less, unit, count), [&] { ir::inline_kernel(builder_, inner, inlining); });
  builder_.statement({.op = Op::barrier});
}

void Composer::add(DraftSteps launches) {
  for (const Round& round : find_rounds(launches)) {
    const auto add_turn = [&](ValueId turn) {
      for (std::size_t place = 0; place < round.period; ++place) add_launch(round, place, turn);
    };
    if (round.turns() == 1) {
      add_turn(ir::kNoValue);
      continue;
    }
    const ValueId begin = builder_.constant(kU32, 0);
    const ValueId end = builder_.constant(kU32, round.turns());
    builder_.for_(begin, end, builder_.constant(kU32, 1), add_turn);
    made_.effort.turns += round.turns();
  }
  for (const DraftStep& step : launches) {
    made_.effort.instructions += step.effort.instructions;
    made_.effort.turns += step.effort.turns;
    made_.effort.has_loops_of_its_own |= step.effort.has_loops_of_its_own;
  }
}

void Composer::note_buffer(const BufferUse& use) {
  const auto key = [](const BufferUse& each) {
    const Extent& extent = each.note.extent;
    return std::tie(extent.space, extent.range, extent.writes, each.address, each.size, each.note.size_bytes);
  };
  if (std::ranges::find(made_.buffers, key(use), key) == made_.buffers.end()) made_.buffers.push_back(use);
}

void Composer::note_buffers(DraftSteps launches) {
  for (const DraftStep& step : launches) for_each_buffer(step, [&](const BufferUse& use) { note_buffer(use); });
}

/// Whether the kernel reaches the bytes at `address` through one buffer only, or none writes them.
bool Composer::is_alone(Slot address) const {
  const auto views = std::ranges::count(buffers_, address, [](const auto& entry) { return std::get<0>(entry.first); });
  for (const BufferUse& use : made_.buffers) {
    if (use.address != address) continue;
    for (const BufferUse& other : made_.buffers) {
      if (conflict(use, other) && (other.address != address || views > 1)) return false;
    }
  }
  return true;
}

std::vector<Composer::Exclusive> Composer::exclusive_buffers() const {
  const ir::Habits habits = ir::habits_of(kernel_);
  std::vector<Exclusive> found;
  for (const auto& [key, memory] : buffers_) {
    const Slot address = std::get<0>(key);
    const ir::MemoryHabits& accesses = habits.memories[memory];
    const bool is_noted = std::ranges::any_of(
        made_.buffers, [&](const BufferUse& use) { return use.address == address && use.note.extent.writes; });
    if (accesses.is_written && accesses.is_read && accesses.is_plain && is_noted && is_alone(address)) {
      found.push_back({memory, address, std::get<1>(key), accesses.is_own});
    }
  }
  // Slots differ between runs that are otherwise alike, and should share their code.
  std::ranges::sort(found, {}, &Exclusive::memory);
  return found;
}

std::optional<DraftStep> Composer::finish(std::string description) {
  const bool is_disjoint =
      std::ranges::all_of(buffers_, [&](const auto& entry) { return is_alone(std::get<0>(entry.first)); });
  made_.code = draft_.adopt(std::move(kernel_), is_disjoint);
  if (made_.code == nullptr) return std::nullopt;
  made_.launch.arguments.front() = draft_.constant(rows_.empty() ? 0 : draft_.add_constants(rows_));
  made_.launch.unit = GridUnit::groups;
  made_.launch.counts.fill(draft_.constant(1));
  made_.description = std::move(description);
  return std::move(made_);
}

}  // namespace reprise::detail
