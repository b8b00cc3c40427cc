#pragma once

// Bit operations and integer arithmetic, for values and lane by lane for a `Vec`.

#include <reprise/lang/value.hpp>

#pragma GCC visibility push(default)

namespace reprise {

/// The number of bits that are set.
auto popcount(detail::TracedInteger auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("popcount", x, line);
}
/// The width of the type, for zero.
auto count_leading_zeros(detail::TracedInteger auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("count_leading_zeros", x, line);
}
/// The width of the type, for zero.
auto count_trailing_zeros(detail::TracedInteger auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("count_trailing_zeros", x, line);
}
/// The bits in the opposite order.
auto reverse_bits(detail::TracedInteger auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("reverse_bits", x, line);
}

/// The count is taken modulo the width.
template <detail::TracedInteger X>
auto rotate_left(X&& x, detail::ShiftCount<detail::TypeOf<X>> count) {
  return detail::binary("rotate_left", x, count.input);
}

/// The count is taken modulo the width.
template <detail::TracedInteger X>
auto rotate_right(X&& x, detail::ShiftCount<detail::TypeOf<X>> count) {
  return detail::binary("rotate_right", x, count.input);
}

/// The upper half of the full product.
template <detail::TracedInteger X>
auto multiply_high(X&& a, detail::OperandLike<X> b) {
  return detail::binary("multiply_high", a, b.input);
}
template <detail::TracedInteger X>
auto multiply_high(detail::LiteralLike<X> a, X&& b) {
  return detail::binary("multiply_high", a.input, b);
}

/// The quotient rounded up, or 0 for a divisor of 0.
template <detail::TracedInteger X>
auto ceil_div(X&& a, detail::OperandLike<X> b) {
  return detail::binary("ceil_div", a, b.input);
}
template <detail::TracedInteger X>
auto ceil_div(detail::LiteralLike<X> a, X&& b) {
  return detail::binary("ceil_div", a.input, b);
}

// The operators wrap too. These say that it is meant, so that no check reports it.

/// `a + b`, meant to wrap.
template <detail::TracedInteger X>
auto wrapping_add(X&& a, detail::OperandLike<X> b) {
  return detail::binary("wrapping_add", a, b.input);
}
template <detail::TracedInteger X>
auto wrapping_add(detail::LiteralLike<X> a, X&& b) {
  return detail::binary("wrapping_add", a.input, b);
}

/// `a - b`, meant to wrap.
template <detail::TracedInteger X>
auto wrapping_subtract(X&& a, detail::OperandLike<X> b) {
  return detail::binary("wrapping_subtract", a, b.input);
}
template <detail::TracedInteger X>
auto wrapping_subtract(detail::LiteralLike<X> a, X&& b) {
  return detail::binary("wrapping_subtract", a.input, b);
}

/// `a * b`, meant to wrap.
template <detail::TracedInteger X>
auto wrapping_multiply(X&& a, detail::OperandLike<X> b) {
  return detail::binary("wrapping_multiply", a, b.input);
}
template <detail::TracedInteger X>
auto wrapping_multiply(detail::LiteralLike<X> a, X&& b) {
  return detail::binary("wrapping_multiply", a.input, b);
}

/// `-x`, meant to wrap.
auto wrapping_negate(detail::TracedInteger auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("wrapping_negate", x, line);
}

/// `x << count`, meant to lose bits.
template <detail::TracedInteger X>
auto wrapping_shift_left(X&& x, detail::ShiftCount<detail::TypeOf<X>> count) {
  return detail::binary("wrapping_shift_left", x, count.input);
}

/// `cast<T>(x)`, meant to lose bits or change the sign.
template <detail::Integer T, detail::TracedInteger X>
auto wrapping_cast(X&& x, detail::Line line = detail::Line::here()) {
  return detail::wrap<detail::WithLane<detail::TypeOf<X>, T>>(
      detail::trace::cast(detail::Internals::read(x, line), detail::kLayout<T>.scalar, true));
}

}  // namespace reprise

#pragma GCC visibility pop
