#include "backends/cpu/codegen/llvm/prefetch.hpp"

namespace reprise::cpu::codegen {
namespace {

using ir::Op;

// On Zen 5 this halves the time of a histogram in groups of 256. Six turns gain nearly as much.
constexpr u64 kTurnsAhead = 24;
// More for each group would push its own data out of the second level of the cache.
constexpr u64 kMostBytesAhead = u64{128} * 1024;
// A core's own prefetcher runs less far ahead of a loop that streams. On Zen 3 this takes a fifth off the time of a
// sum.
constexpr u64 kStreamBytesAhead = 2048;
// A loop that reads less in a turn is not waiting for memory.
constexpr u64 kLeastStreamBytes = 16;
constexpr u32 kMostTermsDeep = 6;

/// How far `value` moves in one step, given that of the values that `rate_of` knows. What is not a sum of those times
/// constants counts as still: the worst that comes of it is a prefetch for nothing.
template <class RateOf>
u64 rate(const Shapes& shapes, ir::ValueId value, const RateOf& rate_of, u32 depth = 0) {
  const ir::Instruction& definition = *shapes.definitions.at(value);
  if (const u64 own = rate_of(definition); own != 0 || depth == kMostTermsDeep) return own;
  const auto of = [&](std::size_t operand) { return rate(shapes, definition.operands[operand], rate_of, depth + 1); };
  const auto factor = [&](std::size_t operand) { return shapes.constant(definition.operands[operand]).value_or(0); };
  switch (definition.op) {
    case Op::add: return of(0) + of(1);
    case Op::multiply: return of(0) * factor(1) + factor(0) * of(1);
    case Op::subtract:
    case Op::cast:
    case Op::for_: return of(0);
    default: return 0;
  }
}

/// Whether each turn of the innermost loop goes on where the last ended.
bool is_streaming(const Lanes& lanes) {
  return lanes.sweep && lanes.sweep->step.bits && *lanes.sweep->step.bits <= lanes.width;
}

/// In elements.
std::optional<Value> distance_ahead(Lanes& lanes, ir::ValueId index, u32 element_bytes) {
  const Plan& plan = lanes.module.plan;
  if (lanes.sweep) {
    const Sweep& sweep = *lanes.sweep;
    const u64 each_turn =
        rate(lanes.shapes, index, [&](const ir::Instruction& leaf) -> u64 { return leaf.result == sweep.counter; });
    if (each_turn == 0) return std::nullopt;
    if (!is_streaming(lanes)) return lanes.writer.binary("mul", sweep.step, each_turn * kTurnsAhead);
    if (each_turn != 1 || u64{lanes.width} * element_bytes < kLeastStreamBytes) return std::nullopt;
    return lanes.writer.constant(kI64, kStreamBytesAhead / element_bytes);
  }
  if (plan.regions.size() == 1 || lanes.shapes.of(index).stride == 0) return std::nullopt;
  const u64 each_group = rate(lanes.shapes, index, [&](const ir::Instruction& leaf) -> u64 {
    if ((leaf.op != Op::group_id && leaf.op != Op::global_id) || leaf.immediate != 0) return 0;
    return leaf.op == Op::group_id ? 1 : plan.layout.extents[0];
  });
  if (each_group == 0 || each_group > kMostBytesAhead / element_bytes) return std::nullopt;
  return lanes.writer.constant(kI64, each_group);
}

}  // namespace

void prefetch(Lanes& lanes, const ir::Instruction& access, Addresses& addresses) {
  if (lanes.module.plan.kernel.memories[access.target].space != ir::Space::buffer || !addresses.stride_bytes()) return;
  const std::optional<Value> distance = distance_ahead(lanes, access.operands[0], addresses.element_bytes());
  if (!distance) return;
  Writer& w = lanes.writer;
  const Value ahead = w.offset(addresses.first(), *distance, addresses.element_bytes());
  // For reading. Long steps fall into few sets of the first level of the data cache, so they stop at the second.
  const u64 nearness = is_streaming(lanes) ? 3 : 2;
  w.call("llvm.prefetch.p0", std::nullopt,
         {ahead, w.constant(kI32, 0), w.constant(kI32, nearness), w.constant(kI32, 1)});
}

}  // namespace reprise::cpu::codegen
