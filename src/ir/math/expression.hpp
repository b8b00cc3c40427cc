#pragma once

// Operators over IR values, so that formulas read as formulas. Each one emits an instruction.

#include <optional>

#include "ir/builder.hpp"

namespace reprise::ir::math {

class Operand;

/// A value, and the builder that code which uses it goes to.
class Expr {
 public:
  /// `fuses` says that the back end's `fma` rounds once. Values that are computed from this one inherit it.
  Expr(Builder& builder, ValueId id, bool fuses = false) : builder_(&builder), id_(id), fuses_(fuses) {}

  [[nodiscard]] Builder& builder() const { return *builder_; }
  [[nodiscard]] ValueId id() const { return id_; }
  [[nodiscard]] bool fuses() const { return fuses_; }
  /// Another value of the same builder.
  [[nodiscard]] Expr with_id(ValueId id) const { return {*builder_, id, fuses_}; }
  [[nodiscard]] ScalarType type() const { return builder_->type_of(id_); }
  [[nodiscard]] Expr cast(ScalarType type) const { return with_id(builder_->cast(type, id_)); }
  [[nodiscard]] Expr bitcast(ScalarType type) const { return with_id(builder_->bitcast(type, id_)); }
  /// The same bits, as an unsigned integer.
  [[nodiscard]] Expr bits() const { return bitcast(unsigned_of_size(size_bytes(type()))); }
  /// `operand`, as a constant of this value's type if it is a number.
  [[nodiscard]] Expr like(const Operand& operand) const;

 private:
  Builder* builder_;
  ValueId id_;
  bool fuses_;
};

/// An `Expr`, or a number that takes the type of the `Expr` beside it.
class Operand {
 public:
  Operand(const Expr& value) : expr_(value) {}
  Operand(f64 value) : real_(value) {}
  template <detail::Integer T>
  Operand(T value) : real_(static_cast<f64>(value)), integer_(static_cast<u64>(value)) {}

  [[nodiscard]] bool is_number() const { return !expr_; }
  [[nodiscard]] Expr expr() const { return expr_.value(); }

 private:
  friend class Expr;

  std::optional<Expr> expr_;
  f64 real_ = 0;
  u64 integer_ = 0;
};

// C++ leaves the order in which operands are evaluated open, so two host compilers may order the instructions of a
// formula differently. Its value is the same.

Expr apply(Op op, Expr value);
/// At least one of the two is an `Expr`, here and below.
Expr apply(Op op, Operand left, Operand right);
Expr select(Expr condition, Operand if_true, Operand if_false);
/// `a * b + c`, fused if the back end can.
Expr multiply_add(Expr a, Operand b, Operand c);

inline Expr operator-(Expr value) { return apply(Op::negate, value); }
/// Also the negation of a bool.
inline Expr operator~(Expr value) { return apply(Op::bit_not, value); }
inline Expr operator+(Operand left, Operand right) { return apply(Op::add, left, right); }
inline Expr operator-(Operand left, Operand right) { return apply(Op::subtract, left, right); }
inline Expr operator*(Operand left, Operand right) { return apply(Op::multiply, left, right); }
inline Expr operator/(Operand left, Operand right) { return apply(Op::divide, left, right); }
inline Expr operator&(Operand left, Operand right) { return apply(Op::bit_and, left, right); }
inline Expr operator|(Operand left, Operand right) { return apply(Op::bit_or, left, right); }
inline Expr operator^(Operand left, Operand right) { return apply(Op::bit_xor, left, right); }
inline Expr operator<<(Operand left, Operand right) { return apply(Op::shift_left, left, right); }
inline Expr operator>>(Operand left, Operand right) { return apply(Op::shift_right, left, right); }
inline Expr operator==(Operand left, Operand right) { return apply(Op::equal, left, right); }
inline Expr operator!=(Operand left, Operand right) { return apply(Op::not_equal, left, right); }
inline Expr operator<(Operand left, Operand right) { return apply(Op::less, left, right); }
inline Expr operator<=(Operand left, Operand right) { return apply(Op::less_equal, left, right); }
inline Expr operator>(Operand left, Operand right) { return right < left; }
inline Expr operator>=(Operand left, Operand right) { return right <= left; }

inline Expr abs(Expr value) { return apply(Op::abs, value); }
inline Expr floor(Expr value) { return apply(Op::floor, value); }
inline Expr trunc(Expr value) { return apply(Op::trunc, value); }
inline Expr rint(Expr value) { return apply(Op::rint, value); }
inline Expr leading_zeros(Expr value) { return apply(Op::count_leading_zeros, value); }
/// These leave a NaN as it is.
inline Expr at_most(Expr value, Operand limit) { return select(value > limit, limit, value); }
inline Expr at_least(Expr value, Operand limit) { return select(value < limit, limit, value); }
inline Expr clamp(Expr value, Operand low, Operand high) { return at_most(at_least(value, low), high); }

/// A value that branches and loops may change.
class Variable {
 public:
  explicit Variable(Expr initial) : initial_(initial), index_(initial.builder().new_variable(initial.type())) {
    set(initial);
  }
  [[nodiscard]] Expr get() const { return initial_.with_id(initial_.builder().load_variable(index_)); }
  void set(Expr value) const { initial_.builder().store_variable(index_, value.id()); }

 private:
  Expr initial_;
  u32 index_;
};

template <class Then>
void if_(Expr condition, const Then& then) {
  condition.builder().if_(condition.id(), then);
}

/// `select`, where `rare` runs only if it is chosen.
template <class Rare>
Expr branch(Expr condition, const Rare& rare, Expr otherwise) {
  const Variable result(otherwise);
  if_(condition, [&] { result.set(rare()); });
  return result.get();
}

}  // namespace reprise::ir::math
