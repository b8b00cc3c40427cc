#pragma once

// The operators of `Val`, `Var` and elements. They are friends of a base class, and not templates, so that a literal
// on either side converts by `consteval`.

#include <reprise/detail/operand.hpp>

#pragma GCC visibility push(default)

namespace reprise::detail::inline language {

template <class T>
Val<T> binary(std::string_view operation, const Input& left, const Input& right) {
  return wrap<T>(trace::apply(operation, {left, right}, left.line));
}

template <class T>
using ShiftCount = std::conditional_t<is_vec<T>, Operand<T>, Index>;

template <class T>
struct NumberOperators {
  using In = Operand<T>;
  using Mask = WithLane<T, bool>;

  friend Val<T> operator+(In a, In b) { return binary<T>("add", a.input, b.input); }
  friend Val<T> operator-(In a, In b) { return binary<T>("subtract", a.input, b.input); }
  friend Val<T> operator*(In a, In b) { return binary<T>("multiply", a.input, b.input); }
  friend Val<T> operator/(In a, In b) { return binary<T>("divide", a.input, b.input); }
  friend Val<T> operator+(In a) { return wrap<T>(a.input.value); }
  friend Val<T> operator-(In a) { return wrap<T>(trace::apply("negate", {a.input}, a.input.line)); }
  friend Val<Mask> operator<(In a, In b) { return binary<Mask>("less", a.input, b.input); }
  friend Val<Mask> operator<=(In a, In b) { return binary<Mask>("less_equal", a.input, b.input); }
  friend Val<Mask> operator>(In a, In b) { return binary<Mask>("less", b.input, a.input); }
  friend Val<Mask> operator>=(In a, In b) { return binary<Mask>("less_equal", b.input, a.input); }
};

template <class T>
struct EqualityOperators {
  using In = Operand<T>;
  using Mask = WithLane<T, bool>;

  friend Val<Mask> operator==(In a, In b) { return binary<Mask>("equal", a.input, b.input); }
  friend Val<Mask> operator!=(In a, In b) { return binary<Mask>("not_equal", a.input, b.input); }
};

template <class T>
struct BitOperators {
  using In = Operand<T>;

  friend Val<T> operator&(In a, In b) { return binary<T>("bit_and", a.input, b.input); }
  friend Val<T> operator|(In a, In b) { return binary<T>("bit_or", a.input, b.input); }
  friend Val<T> operator^(In a, In b) { return binary<T>("bit_xor", a.input, b.input); }
};

template <class T>
struct IntegerOperators {
  using In = Operand<T>;
  using Shifted = Operand<T, Takes::no_wider_literals>;

  friend Val<T> operator%(In a, In b) { return binary<T>("remainder", a.input, b.input); }
  friend Val<T> operator<<(Shifted a, ShiftCount<T> b) { return binary<T>("shift_left", a.input, b.input); }
  friend Val<T> operator>>(Shifted a, ShiftCount<T> b) { return binary<T>("shift_right", a.input, b.input); }
  friend Val<T> operator~(In a) { return wrap<T>(trace::apply("bit_not", {a.input}, a.input.line)); }
};

// A template, since a conversion would tie with the built-in `!` on the deleted conversion to bool.
template <Traced X>
  requires std::is_same_v<LaneOf<TypeOf<X>>, bool>
Val<TypeOf<X>> operator!(X&& x) {
  return wrap<TypeOf<X>>(trace::apply("bit_not", {Internals::read(x, {})}, {}));
}

template <class T>
struct Operators {};
template <class T>
  requires Float<LaneOf<T>>
struct Operators<T> : EqualityOperators<T>, NumberOperators<T> {};
template <class T>
  requires Integer<LaneOf<T>>
struct Operators<T> : EqualityOperators<T>, NumberOperators<T>, BitOperators<T>, IntegerOperators<T> {};
template <class T>
  requires std::is_same_v<LaneOf<T>, bool>
struct Operators<T> : EqualityOperators<T>, BitOperators<T> {};

/// Replaces what `place` holds by `operation` of it and `operand`, and returns what it held.
inline Value update(std::string_view operation, const Lvalue& place, const Input& operand) {
  const Input old{trace::load(place), place.type, operand.line};
  trace::store(place, {trace::apply(operation, {old, operand}, operand.line), place.type, operand.line});
  return old.value;
}

/// What `+=` and its kin change: a `Var`, or an element that is not const and has no name.
template <class T>
struct Target {
  Target(Var<T>& variable, Line line = Line::here()) : place(Internals::place(variable, line)) {}
  Target(Ref<T>&& element) : place(Internals::place(element, {})) {}

  Lvalue place;
};

template <class T>
struct Assignments {
  using Lane = LaneOf<T>;

  friend void operator+=(Target<T> a, Operand<T> b)
    requires Number<Lane>
  {
    update("add", a.place, b.input);
  }
  friend void operator-=(Target<T> a, Operand<T> b)
    requires Number<Lane>
  {
    update("subtract", a.place, b.input);
  }
  friend void operator*=(Target<T> a, Operand<T> b)
    requires Number<Lane>
  {
    update("multiply", a.place, b.input);
  }
  friend void operator/=(Target<T> a, Operand<T> b)
    requires Number<Lane>
  {
    update("divide", a.place, b.input);
  }
  friend void operator%=(Target<T> a, Operand<T> b)
    requires Integer<Lane>
  {
    update("remainder", a.place, b.input);
  }
  friend void operator&=(Target<T> a, Operand<T> b)
    requires std::is_integral_v<Lane>
  {
    update("bit_and", a.place, b.input);
  }
  friend void operator|=(Target<T> a, Operand<T> b)
    requires std::is_integral_v<Lane>
  {
    update("bit_or", a.place, b.input);
  }
  friend void operator^=(Target<T> a, Operand<T> b)
    requires std::is_integral_v<Lane>
  {
    update("bit_xor", a.place, b.input);
  }
  friend void operator<<=(Target<T> a, ShiftCount<T> b)
    requires Integer<Lane>
  {
    update("shift_left", a.place, b.input);
  }
  friend void operator>>=(Target<T> a, ShiftCount<T> b)
    requires Integer<Lane>
  {
    update("shift_right", a.place, b.input);
  }
  friend void operator++(Target<T> a)
    requires Integer<T>
  {
    update("add", a.place, one(a));
  }
  friend Val<T> operator++(Target<T> a, int)
    requires Integer<T>
  {
    return wrap<T>(update("add", a.place, one(a)));
  }
  friend void operator--(Target<T> a)
    requires Integer<T>
  {
    update("subtract", a.place, one(a));
  }
  friend Val<T> operator--(Target<T> a, int)
    requires Integer<T>
  {
    return wrap<T>(update("subtract", a.place, one(a)));
  }

 private:
  static Input one(const Target<T>& target) { return {{Value::kBits, 1}, kLayout<T>, target.place.line}; }
};

// Without these, mixing types would be reported as pages of candidates that do not match.
template <class B, class A>
concept MixedTypesNeedCast = !std::is_same_v<LaneOf<TypeOf<A>>, LaneOf<TypeOf<B>>>;
template <class A, MixedTypesNeedCast<A> B>
void operator+(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator-(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator*(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator/(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator%(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator&(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator|(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator^(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator==(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator!=(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator<(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator<=(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator>(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator>=(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator+=(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator-=(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator*=(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.
template <class A, MixedTypesNeedCast<A> B>
void operator/=(A&&, B&&) = delete;  // The types differ: convert one side with rp::cast<T>.

}  // namespace reprise::detail::inline language

#pragma GCC visibility pop
