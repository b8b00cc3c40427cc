#include "ir/math/expression.hpp"

namespace reprise::ir::math {
namespace {

std::pair<Expr, Expr> in_one_type(const Operand& left, const Operand& right) {
  const Expr model = left.is_number() ? right.expr() : left.expr();
  return {model.like(left), model.like(right)};
}

}  // namespace

Expr Expr::like(const Operand& operand) const {
  if (!operand.is_number()) return operand.expr();
  return with_id(is_float(type()) ? builder_->float_constant(type(), operand.real_)
                                  : builder_->constant(type(), operand.integer_));
}

Expr apply(Op op, Expr value) { return value.with_id(value.builder().unary(op, value.id())); }

Expr apply(Op op, Operand left, Operand right) {
  const auto [first, second] = in_one_type(left, right);
  const bool compares = op == Op::equal || op == Op::not_equal || op == Op::less || op == Op::less_equal;
  return first.with_id(
      first.builder().emit(op, compares ? ScalarType::boolean : first.type(), {first.id(), second.id()}));
}

Expr select(Expr condition, Operand if_true, Operand if_false) {
  const auto [first, second] = in_one_type(if_true, if_false);
  return first.with_id(first.builder().select(condition.id(), first.id(), second.id()));
}

Expr multiply_add(Expr a, Operand b, Operand c) {
  if (!a.fuses()) return a * b + c;
  return a.with_id(a.builder().emit(Op::fma, a.type(), {a.id(), a.like(b).id(), a.like(c).id()}));
}

}  // namespace reprise::ir::math
