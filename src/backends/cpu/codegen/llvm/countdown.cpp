#include "backends/cpu/codegen/llvm/countdown.hpp"

#include "ir/types.hpp"

namespace reprise::cpu::codegen {

Countdown::Countdown(Writer& writer, ScalarType type, const Value& begin, const Value& end, const Value& step)
    : w_(writer) {
  const bool is_signed = ir::is_signed(type);
  const Value falls = is_signed ? w_.compare("slt", step, 0) : w_.constant(kBool, 0);
  const Value low = w_.select(falls, end, begin);
  const Value high = w_.select(falls, begin, end);
  const Value moves = w_.compare("ne", step, 0);
  starts_ = w_.binary("and", moves, w_.compare(is_signed ? "slt" : "ult", low, high));
  stride_ = w_.select(falls, w_.binary("sub", w_.constant(step.type, 0), step), step);
  left_ = w_.slot(w_.splat(w_.binary("sub", high, low), starts_.type.lanes));
}

Value Countdown::advance() {
  const Value left = w_.get(left_);
  w_.set(left_, w_.binary("sub", left, stride_));
  return w_.compare("ugt", left, stride_);
}

Value Countdown::take_common_turns(Writer::Body turn) {
  const Value left = w_.get(left_);
  const Value least = w_.call("llvm.vector.reduce.umin." + left.type.suffix(), stride_.type, {left});
  const Slot common = w_.slot(least);
  const Label head = w_.label();
  w_.begin(head);
  turn();
  const Value before = w_.get(common);
  w_.set(common, w_.binary("sub", before, stride_));
  w_.leave_unless(w_.compare("ule", before, stride_), head);
  w_.set(left_, w_.binary("sub", left, w_.binary("sub", least, before)));
  return advance();
}

}  // namespace reprise::cpu::codegen
