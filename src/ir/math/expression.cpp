#include "ir/math/expression.hpp"

namespace reprise::ir::math {
namespace {

std::pair<Expr, Expr> in_one_type(const Operand& left, const Operand& right) {
  const Expr model = left.is_number() ? right.expr() : left.expr();
  return {model.like(left), model.like(right)};
}

}  // namespace

Expr Expr::like(const Operand& operand) const { return operand.as(*builder_, type()); }

Expr Operand::as(Builder& builder, ScalarType type) const {
  if (!is_number()) return expr();
  return {builder, is_float(type) ? builder.float_constant(type, real_) : builder.constant(type, integer_)};
}

Expr apply(Op op, Expr value) { return {value.builder(), value.builder().unary(op, value.id())}; }

Expr apply(Op op, Operand left, Operand right) {
  const auto [first, second] = in_one_type(left, right);
  Builder& builder = first.builder();
  const bool compares = op == Op::equal || op == Op::not_equal || op == Op::less || op == Op::less_equal;
  return {builder,
          compares ? builder.compare(op, first.id(), second.id()) : builder.binary(op, first.id(), second.id())};
}

Expr select(Expr condition, Operand if_true, Operand if_false) {
  const auto [first, second] = in_one_type(if_true, if_false);
  return {condition.builder(), condition.builder().select(condition.id(), first.id(), second.id())};
}

}  // namespace reprise::ir::math
