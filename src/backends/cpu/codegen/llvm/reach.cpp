#include "backends/cpu/codegen/llvm/reach.hpp"

namespace reprise::cpu::codegen {
namespace {

using ir::Op;

/// Sees an integer that moves in either direction, signed or not, as an unsigned one that rises.
class Climb {
 public:
  Climb(Writer& writer, const Progression& moving, ScalarType type)
      : w_(writer),
        falls_(moving.stride < 0),
        stride_(static_cast<u64>(falls_ ? -moving.stride : moving.stride)),
        flip_((ir::is_signed(type) ? u64{1} << (ir::size_bits(type) - 1) : 0) ^ (falls_ ? ~u64{0} : 0)),
        start_(seen(moving.first)) {}

  [[nodiscard]] bool falls() const { return falls_; }
  [[nodiscard]] const Value& start() const { return start_; }
  [[nodiscard]] Value seen(const Value& value) const { return flip_ == 0 ? value : w_.binary("xor", value, flip_); }
  [[nodiscard]] Value top() const { return w_.constant(start_.type, ~u64{0}); }
  [[nodiscard]] Value steps_within(const Value& room) const { return w_.binary("udiv", w_.resize(room, 64), stride_); }
  [[nodiscard]] Value steps_to(const Value& last) const { return steps_within(w_.binary("sub", last, start_)); }

 private:
  Writer& w_;
  bool falls_;
  u64 stride_;
  u64 flip_;
  Value start_;
};

/// The last value with which a comparison gives what it gives at the start.
Value last_alike(Writer& w, Op op, const Climb& climb, const Value& limit, bool moves_on_left) {
  const Value& start = climb.start();
  const auto until_limit = [&](const Value& after) {
    const Value is_below = w.compare("ult", start, limit);
    return w.select(is_below, w.binary("sub", limit, 1), after);
  };
  const auto through_limit = [&] { return w.select(w.compare("ule", start, limit), limit, climb.top()); };
  if (op == Op::equal || op == Op::not_equal) return until_limit(through_limit());
  const bool changes_at_limit = ((op == Op::less) == moves_on_left) != climb.falls();
  return changes_at_limit ? until_limit(climb.top()) : through_limit();
}

/// While the quotient stays the same. The dividend rises.
Reach of_division(Writer& w, const ir::Operation& operation, const Climb& climb, const Value& a, const Value& b) {
  Value starts = w.constant(kBool, 1);
  Value room;
  if (operation.op == Op::bit_and || operation.op == Op::shift_right) {
    const u64 low_bits = operation.op == Op::bit_and ? *b.bits : (u64{1} << (*b.bits % a.type.bits)) - 1;
    room = w.binary("and", w.invert(a), low_bits);
  } else {
    const bool is_signed = ir::is_signed(operation.type);
    starts = w.compare(is_signed ? "sgt" : "ugt", b, 0);
    if (is_signed) starts = w.binary("and", starts, w.compare("sge", a, 0));
    // The same divisor as the division itself has, so that one instruction serves both.
    const Value divisor = w.select(w.compare("eq", b, 0), w.constant(b.type, 1), b);
    const Value used = w.binary("urem", a, divisor);
    room = w.binary("add", divisor, w.invert(used));
  }
  return {starts, climb.steps_within(w.intrinsic("umin", {room, w.invert(climb.start())}))};
}

}  // namespace

Reach reach_of(Writer& writer, const ir::Operation& operation, const std::vector<Progression>& operands) {
  const Op op = operation.op;
  const Value always = writer.constant(kBool, 1);
  if (op == Op::select) {
    const Value& condition = operands[0].first;
    return {operands[1].stride != 0 ? condition : writer.invert(condition), writer.constant(kI64, ~u64{0})};
  }
  const bool moves_on_left = operands[0].stride != 0;
  const Climb climb(writer, operands[moves_on_left ? 0 : 1], operation.operand_type);
  if (op == Op::cast) return {always, climb.steps_to(climb.top())};

  const Value& other = operands[moves_on_left ? 1 : 0].first;
  if (op >= Op::equal && op <= Op::less_equal)
    return {always, climb.steps_to(last_alike(writer, op, climb, climb.seen(other), moves_on_left))};
  if (op != Op::min && op != Op::max) return of_division(writer, operation, climb, operands[0].first, other);
  const Value limit = climb.seen(other);
  const bool is_ceiling = (op == Op::min) != climb.falls();
  return {writer.compare(is_ceiling ? "ule" : "uge", climb.start(), limit),
          climb.steps_to(is_ceiling ? limit : climb.top())};
}

Value covers(Writer& writer, const Reach& reach, u32 width) {
  return writer.binary("and", reach.starts, writer.compare("uge", reach.further, width - 1));
}

}  // namespace reprise::cpu::codegen
