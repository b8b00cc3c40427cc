#include "ir/passes/expand_for_loops.hpp"

#include <unordered_map>

#include "ir/math/expression.hpp"
#include "ir/passes/define_as.hpp"
#include "ir/passes/rewrite.hpp"

namespace reprise::ir {
namespace {

using math::Expr;
using Constants = std::unordered_map<ValueId, u64>;

/// Whether a plain addition of the step is known not to wrap, which is the form that compilers unroll.
bool cannot_wrap(const Instruction& loop, const Constants& constants) {
  const auto step = constants.find(loop.operands[2]);
  if (step == constants.end()) return false;
  const bool is_downward = is_signed(loop.type) && sign_extend(step->second, loop.type) < 0;
  const u64 stride = is_downward ? truncate(0 - step->second, loop.type) : step->second;
  if (stride <= 1) return true;
  // NVIDIA's Vulkan driver 580 unrolls by a multiple of the step, and misses that it wraps.
  constexpr u64 kMostUnrolledStride = 1U << 20U;
  if (stride > kMostUnrolledStride) return false;
  const auto end = constants.find(loop.operands[1]);
  if (end == constants.end()) return false;
  const u64 all = truncate(~u64{0}, loop.type);
  const u64 above_least = is_signed(loop.type) ? end->second ^ (all / 2 + 1) : end->second;
  return stride <= (is_downward ? above_least : all - above_least);
}

void expand(Builder& builder, Instruction& loop, const Constants& constants) {
  const Expr end(builder, loop.operands[1]);
  const Expr step(builder, loop.operands[2]);
  const math::Variable counter(Expr(builder, loop.operands[0]));
  const auto body = [&] {
    const Expr now = counter.get();
    const Expr goes_up = (step > 0) & (now < end);
    const Expr goes_on = is_signed(loop.type) ? goes_up | ((step < 0) & (now > end)) : goes_up;
    math::if_(~goes_on, [&] { builder.statement({.op = Op::break_}); });
    define_as(builder, loop.result, now.id());
    for (Instruction& instruction : loop.blocks[0]) builder.append(std::move(instruction));
  };
  builder.loop(body, [&] {
    const Expr now = counter.get();
    if (cannot_wrap(loop, constants)) return counter.set(now + step);
    const auto magnitude = [&](Expr value) {
      return is_signed(loop.type) ? select(step < 0, -value, value).bits() : value;
    };
    counter.set(select(magnitude(step) < magnitude(end - now), now + step, end));
  });
}

}  // namespace

void expand_for_loops(Kernel& kernel) {
  Constants constants;
  rewrite(kernel, [&](Builder& builder, Instruction instruction) {
    if (instruction.op == Op::constant) constants[instruction.result] = instruction.immediate;
    if (instruction.op != Op::for_) return builder.append(std::move(instruction));
    expand(builder, instruction, constants);
  });
}

}  // namespace reprise::ir
