#include "ir/passes/expand_prints.hpp"

#include "ir/definitions.hpp"
#include "ir/math/expression.hpp"
#include "ir/message_format.hpp"
#include "ir/op_classes.hpp"
#include "ir/passes/hidden_parameters.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::ir {
namespace {

using math::Expr;
constexpr ScalarType kU32 = ScalarType::u32;
constexpr ScalarType kU64 = ScalarType::u64;

bool is_print(const Instruction& instruction) { return instruction.op == Op::print; }

class RecordWriter {
 public:
  explicit RecordWriter(Kernel& kernel)
      : counters_(add_hidden_buffer(kernel, kU32)),
        records_(add_hidden_buffer(kernel, kU64)),
        launch_(add_hidden_scalar(kernel, kU64)) {}

  void append(Builder& builder, u32 site, std::span<const ValueId> values) const {
    const auto words = static_cast<u32>(values.size() + 1);
    const Expr size(builder, builder.define({.op = Op::memory_size, .type = kU64, .target = records_}));
    const Expr capacity = size.cast(kU32);
    const auto store = [&](const Expr& index, ValueId value) {
      builder.statement({.op = Op::store, .type = kU64, .target = records_, .operands = {index.id(), value}});
    };
    // A full buffer's count stands still, or enough messages would wrap it round to the start.
    const Expr taken(builder, builder.define({.op = Op::atomic_load,
                                              .type = kU32,
                                              .target = counters_,
                                              .operands = {builder.constant(kU32, kWordsTaken)}}));
    const Expr has_room = taken < capacity;
    const Expr start = count(builder, kWordsTaken, words, has_room.id());
    builder.if_((has_room & (start + words <= capacity)).id(),
                [&] {
                  const Expr launch(builder, builder.define({.op = Op::argument, .type = kU64, .target = launch_}));
                  store(start, ((launch << 32) | (site + 1)).id());
                  for (u32 word = 1; word < words; ++word) store(start + word, builder.cast(kU64, values[word - 1]));
                },
                [&] {
                  if_(has_room & (start < capacity), [&] { store(start, builder.constant(kU64, 0)); });
                  // Not every device has 64-bit atomics.
                  count(builder, kDroppedHigh, 1, (count(builder, kDroppedLow, 1, kNoValue) == ~0U).id());
                });
  }

 private:
  Expr count(Builder& builder, MessageCounter counter, u32 amount, ValueId guard) const {
    return {builder, builder.define({.op = Op::atomic_add,
                                     .type = kU32,
                                     .target = counters_,
                                     .guard = guard,
                                     .operands = {builder.constant(kU32, counter), builder.constant(kU32, amount)}})};
  }

  u32 counters_;
  u32 records_;
  u32 launch_;
};

}  // namespace

Prints expand_prints(Kernel& kernel) {
  if (kernel.formats.empty() || !contains(kernel.body, is_print)) return {};
  Prints prints;
  prints.may_repeat =
      contains(kernel.body, [](const Instruction& loop) { return is_loop(loop.op) && contains(loop, is_print); });
  const RecordWriter writer(kernel);
  rewrite(kernel, [&](Builder& builder, Instruction print) {
    if (!is_print(print)) return builder.append(std::move(print));
    std::vector<ValueId> values;
    values.reserve(print.operands.size());
    for (const ValueId value : print.operands) values.push_back(message_bits(builder, value));
    for (u32 axis = 0; axis < 3 && kernel.formats[print.target].is_finding; ++axis) {
      values.push_back(builder.emit(Op::global_id, kU64, {}, axis));
    }
    writer.append(builder, static_cast<u32>(prints.sites.size()), values);
    prints.sites.push_back({print.target, static_cast<u32>(values.size()), print.location});
  });
  return prints;
}

}  // namespace reprise::ir
