#include "backends/vulkan/passes/bind_launch.hpp"

#include <map>
#include <optional>

#include "backends/vulkan/grid_record.hpp"
#include "ir/definitions.hpp"
#include "ir/math/expression.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/replace_instructions.hpp"

namespace reprise::vulkan {
namespace {

using ir::Instruction;
using ir::Op;
using ir::ValueId;
using ir::math::Expr;
using ir::math::Variable;
using S = ScalarType;

class Binder {
 public:
  Binder(ir::Kernel& kernel, const Features& features)
      : kernel_(kernel),
        features_(features),
        builder_(kernel, prologue_),
        raw_memory_(static_cast<u32>(kernel.memories.size())),
        sizes_{kernel.options.group_size.x, kernel.options.group_size.y, kernel.options.group_size.z} {
    kernel.memories.push_back({});
    for (const Parameter& parameter : kernel.parameters) {
      first_words_.push_back(first_words_.back() + ir::word_count(parameter));
    }
  }

  ArgumentLayout bind(bool reads_table) {
    ArgumentLayout layout = lay_out(reads_table);
    fetch_arguments(layout, reads_table);
    find_group();
    find_invocation();
    ir::replace_instructions(kernel_, [&](ir::Builder& builder, const Instruction& source) {
      const std::optional<Expr> value = value_of(builder, source);
      return value ? value->id() : ir::kNoValue;
    });
    kernel_.body.insert(kernel_.body.begin(), prologue_.begin(), prologue_.end());
    return layout;
  }

 private:
  [[nodiscard]] std::optional<u32> word_of(const Instruction& source) const {
    if (source.op == Op::argument) return first_words_[source.target] + source.offset_bytes / 8;
    if (source.op != Op::memory_address && source.op != Op::memory_size) return std::nullopt;
    return first_words_[kernel_.memories[source.target].parameter] + (source.op == Op::memory_size ? 1 : 0);
  }

  ArgumentLayout lay_out(bool reads_table) {
    ir::walk(kernel_.body, [&](const Instruction& source) {
      if (const std::optional<u32> word = word_of(source)) words_[*word] = ir::kNoValue;
    });
    ArgumentLayout layout{.entry_bytes = reads_table ? 4U : 8U,
                          .first_entry_bytes = 8U * (reads_table ? kPushTable + 1 : kPushTable)};
    for (const auto& [word, value] : words_) layout.used_words.push_back(word);
    layout.pushed_entries = static_cast<u32>(words_.size());
    layout.push_bytes = layout.first_entry_bytes + layout.pushed_entries * layout.entry_bytes;
    if (layout.push_bytes > features_.push_bytes) {
      layout.push_bytes = features_.push_bytes;
      layout.pushed_entries = (layout.push_bytes - layout.first_entry_bytes - 8) / layout.entry_bytes;
    }
    return layout;
  }

  Expr pushed(u32 offset_bytes, S type = S::u64) {
    return {builder_, builder_.define({.op = Op::argument, .type = type, .offset_bytes = offset_bytes})};
  }
  Expr load(Expr address, S type = S::u64) {
    return {builder_,
            builder_.define({.op = Op::load, .type = type, .target = raw_memory_, .operands = {address.id()}})};
  }
  Expr built_in(Op op, u32 axis = 0) { return {builder_, builder_.emit(op, S::u32, {}, axis)}; }
  void end_if(Expr condition) {
    if_(condition, [&] { builder_.statement({.op = Op::return_}); });
  }

  /// All at the start: the loads then overlap, and a loop's control launch reads the table before it rewrites it.
  void fetch_arguments(const ArgumentLayout& layout, bool reads_table) {
    const S type = ir::unsigned_of_size(layout.entry_bytes);
    for (u32 index = 0; index < layout.used_words.size(); ++index) {
      const Expr entry =
          index < layout.pushed_entries
              ? pushed(layout.first_entry_bytes + index * layout.entry_bytes, type)
              : load(pushed(layout.push_bytes - 8) + (index - layout.pushed_entries) * layout.entry_bytes, type);
      words_[layout.used_words[index]] =
          (reads_table ? load(pushed(8 * kPushTable) + entry.cast(S::u64) * 8) : entry).id();
    }
  }

  void find_group() {
    const Expr grid = pushed(8 * kPushGrid);
    const Variable fold(grid.cast(S::u32));
    std::vector<Variable> invocations;
    std::vector<Variable> group;
    for (u32 axis = 0; axis < 3; ++axis) {
      invocations.emplace_back(pushed(8 * (kPushInvocations + axis)));
      group.emplace_back(built_in(Op::group_id, axis).cast(S::u64));
    }
    if_(fold.get() != 0, [&] {
      if_((fold.get() & 1) != 0, [&] {
        fold.set(load(grid + (8 * kGridFold - 1), S::u32));
        for (u32 axis = 0; axis < 3; ++axis) invocations[axis].set(load(grid + (8 * (kGridInvocations + axis) - 1)));
      });
      if_(fold.get() != 0, [&] {
        Expr number = group[0].get() | (group[1].get() << kFoldBitsX) | (group[2].get() << (kFoldBitsX + kFoldBitsY));
        for (u32 axis = 0; axis < 2; ++axis) {
          const Expr bits = ((fold.get() >> (8 * axis + 8)) & 0xff).cast(S::u64);
          group[axis].set(number & ((1 << bits) - 1));
          number = number >> bits;
        }
        group[2].set(number);
        const auto is_outside = [&](u32 axis) { return group[axis].get() * sizes_[axis] >= invocations[axis].get(); };
        end_if(is_outside(0) | is_outside(1) | is_outside(2));
      });
    });
    for (u32 axis = 0; axis < 3; ++axis) {
      invocations_[axis] = invocations[axis].get().id();
      group_[axis] = group[axis].get().id();
    }
  }

  void find_invocation() {
    // Vulkan leaves open which invocations share a subgroup, so a kernel that could tell numbers them by subgroup.
    const u32 subgroup_size = features_.subgroups.size;
    const bool exchanges = exchanges_within_subgroups(kernel_);
    const Expr index =
        exchanges ? built_in(Op::subgroup_id) * subgroup_size + built_in(Op::subgroup_lane) : built_in(Op::local_id);
    subgroup_id_ = (exchanges ? built_in(Op::subgroup_id) : index / subgroup_size).id();
    subgroup_lane_ = (exchanges ? built_in(Op::subgroup_lane) : index & (subgroup_size - 1)).id();

    const bool runs_whole_groups =
        exchanges || ir::contains(kernel_.body, [](const Instruction& at) { return at.op == Op::barrier; });
    const u32 total = sizes_[0] * sizes_[1] * sizes_[2];
    u32 stride = 1;
    for (u32 axis = 0; axis < 3; stride *= sizes_[axis++]) {
      Expr local = sizes_[axis] == 1 ? index.like(0) : stride == 1 ? index : index / stride;
      if (sizes_[axis] > 1 && stride * sizes_[axis] < total)
        local = ir::math::apply(Op::remainder, local, sizes_[axis]);
      local_[axis] = local.id();
      if (runs_whole_groups || sizes_[axis] == 1) continue;
      end_if(Expr(builder_, group_[axis]) * sizes_[axis] + local.cast(S::u64) >= Expr(builder_, invocations_[axis]));
    }
  }

  std::optional<Expr> value_of(ir::Builder& builder, const Instruction& source) const {
    const auto typed = [&](ValueId value) { return Expr(builder, value).cast(source.type); };
    if (const std::optional<u32> word = word_of(source)) {
      Expr bits(builder, words_.at(*word));
      if (source.op == Op::argument && source.offset_bytes % 8 != 0) bits = bits >> (source.offset_bytes % 8 * 8);
      bits = bits.cast(ir::unsigned_of_size(ir::size_bytes(source.type)));
      return source.type == S::boolean ? bits != 0 : bits.bitcast(source.type);
    }
    const u64 axis = source.immediate;
    switch (source.op) {
      case Op::global_id: return typed(group_[axis]) * sizes_[axis] + typed(local_[axis]);
      case Op::group_id: return typed(group_[axis]);
      case Op::group_count:
        return typed(((Expr(builder, invocations_[axis]) + (sizes_[axis] - 1)) / sizes_[axis]).id());
      case Op::local_id: return typed(local_[axis]);
      case Op::subgroup_id: return typed(subgroup_id_);
      case Op::subgroup_lane: return typed(subgroup_lane_);
      default: return std::nullopt;
    }
  }

  ir::Kernel& kernel_;
  const Features& features_;
  ir::Block prologue_;
  ir::Builder builder_;
  u32 raw_memory_;
  std::array<u32, 3> sizes_;
  std::vector<u32> first_words_{0};

  std::map<u32, ValueId> words_;
  std::array<ValueId, 3> invocations_{};
  std::array<ValueId, 3> group_{};
  std::array<ValueId, 3> local_{};
  ValueId subgroup_id_ = ir::kNoValue;
  ValueId subgroup_lane_ = ir::kNoValue;
};

}  // namespace

ArgumentLayout bind_launch(ir::Kernel& kernel, bool reads_table, const Features& features) {
  return Binder(kernel, features).bind(reads_table);
}

bool exchanges_within_subgroups(const ir::Kernel& kernel) {
  return ir::contains(kernel.body,
                      [](const Instruction& at) { return is_subgroup_operation(at.op) || at.op == Op::native; });
}

}  // namespace reprise::vulkan
