#include "runtime/recording/loop_control.hpp"

#include "ir/builder.hpp"
#include "ir/lower.hpp"
#include "runtime/failures/fault_slots.hpp"

namespace reprise::detail {
namespace {

using ir::Op;
using ir::ValueId;
constexpr ScalarType kU32 = ScalarType::u32;
constexpr ScalarType kU64 = ScalarType::u64;

enum Position : u8 { kState, kFlag, kTurns, kTable, kClaim, kReport, kMaxTurns, kMode, kSite, kFirstPair };
static_assert(kFirstPairWord == 2 * kMaxTurns + (kFirstPair - kMaxTurns));

class ControlWriter {
 public:
  explicit ControlWriter(ir::Kernel& kernel) : ir_(kernel, kernel.body) {}

  void move_addresses(u32 pairs, u32 addresses) {
    for (u32 entry = kFirstPair + 3 * pairs, end = entry + 2 * addresses; entry < end; entry += 2) {
      const ValueId address = argument(entry + 1);
      ValueId moved = address;
      for (u32 pair = kFirstPair; pair < kFirstPair + 3 * pairs; pair += 3) {
        for (const u32 side : {0U, 1U}) {
          const ValueId offset = ir_.binary(Op::subtract, address, argument(pair + side));
          moved = ir_.select(ir_.compare(Op::less, offset, argument(pair + 2)),
                             ir_.binary(Op::add, argument(pair + 1 - side), offset), moved);
        }
      }
      store(kTable, argument(entry), ir_.select(has_mode(kLoopEnters), address, moved));
    }
  }

  void decide() {
    const ValueId zero = number(0);
    const ValueId counted = ir_.binary(Op::add, load(kTurns, negated(has_mode(kLoopEnters))), number(1));
    const ValueId turns = ir_.select(has_mode(kLoopEnters), zero, counted);
    const ValueId claim = ir_.define({.op = Op::atomic_load, .type = kU32, .target = kClaim, .operands = {zero}});
    const ValueId is_flagged = ir_.compare(Op::not_equal, load(kFlag, has_mode(kLoopHasFlag)), zero);
    const ValueId wants_more = both(ir_.compare(Op::not_equal, claim, number(kClaimed)),
                                    ir_.binary(Op::bit_or, is_flagged, negated(has_mode(kLoopHasFlag))));
    const ValueId has_room = ir_.compare(Op::less, turns, argument(kMaxTurns));
    store(kTurns, zero, turns);
    store(kState, number(kLoopGo), ir_.cast(kU32, both(wants_more, has_room)));
    store(kState, number(kLoopOdd), ir_.unary(Op::negate, ir_.binary(Op::bit_and, turns, number(1))));
    ir_.if_(both(both(wants_more, negated(has_room)), has_mode(kLoopFailsAtCap)), [&] { report(turns); });
  }

 private:
  void report(ValueId turns) {
    const ValueId claimed = number(kClaimed);
    const ValueId before =
        ir_.define({.op = Op::atomic_exchange, .type = kU32, .target = kClaim, .operands = {number(0), claimed}});
    ir_.if_(ir_.compare(Op::not_equal, before, claimed), [&] {
      store(kReport, number(ir::kReportFirst), ir_.cast(kU64, turns));
      store(kReport, number(ir::kReportSite), argument(kSite));
    });
  }

  ValueId number(u32 value) { return ir_.constant(kU32, value); }
  ValueId both(ValueId left, ValueId right) { return ir_.binary(Op::bit_and, left, right); }
  ValueId negated(ValueId condition) { return ir_.unary(Op::bit_not, condition); }
  ValueId argument(u32 position) {
    return ir_.define({.op = Op::argument, .type = ir_.kernel().parameters[position].type.scalar, .target = position});
  }
  ValueId has_mode(LoopMode bit) {
    return ir_.compare(Op::not_equal, ir_.binary(Op::bit_and, argument(kMode), number(bit)), number(0));
  }
  ValueId load(Position buffer, ValueId guard) {
    return ir_.define({.op = Op::load, .type = kU32, .target = buffer, .guard = guard, .operands = {number(0)}});
  }
  void store(Position buffer, ValueId index, ValueId value) {
    ir_.statement({.op = Op::store, .type = ir_.type_of(value), .target = buffer, .operands = {index, value}});
  }

  ir::Builder ir_;
};

}  // namespace

ir::Kernel loop_control_kernel(u32 pairs, u32 addresses) {
  ir::Kernel kernel{.name = "loop_control", .options = {.group_size = {1}, .bounds = Bounds::off}};
  for (u32 position = 0; position < kFirstPair + 3 * pairs + 2 * addresses; ++position) {
    const bool is_wide = position == kTable || position == kReport || position >= kSite;
    const ElementType type = ir::element_type(is_wide ? kU64 : kU32);
    const bool is_buffer = position < kMaxTurns;
    kernel.parameters.push_back({is_buffer ? Parameter::Kind::buffer : Parameter::Kind::scalar, type});
    if (is_buffer) kernel.memories.push_back({.element = type, .parameter = position});
  }
  ControlWriter writer(kernel);
  writer.move_addresses(pairs, addresses);
  writer.decide();
  ir::walk(kernel.body, [](ir::Instruction& instruction) {
    instruction.wraps = instruction.op == Op::add || instruction.op == Op::subtract || instruction.op == Op::negate;
  });
  return kernel;
}

}  // namespace reprise::detail
