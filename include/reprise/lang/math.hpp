#pragma once

// The <cmath> functions, for values and lane by lane for a `Vec`. docs/arithmetic.md gives their error bounds.

#include <reprise/lang/value.hpp>

#pragma GCC visibility push(default)

namespace reprise {

/// The magnitude. The least signed integer gives itself.
auto abs(detail::TracedNumber auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("abs", x, line);
}

/// The lesser, or NaN if either side is NaN.
template <detail::TracedNumber X>
auto min(X&& a, detail::OperandLike<X> b) {
  return detail::binary("min", a, b.input);
}
template <detail::TracedNumber X>
auto min(detail::LiteralLike<X> a, X&& b) {
  return detail::binary("min", a.input, b);
}

/// The greater, or NaN if either side is NaN.
template <detail::TracedNumber X>
auto max(X&& a, detail::OperandLike<X> b) {
  return detail::binary("max", a, b.input);
}
template <detail::TracedNumber X>
auto max(detail::LiteralLike<X> a, X&& b) {
  return detail::binary("max", a.input, b);
}

/// `min(max(x, low), high)`.
template <detail::TracedNumber X>
auto clamp(X&& x, detail::OperandLike<X> low, detail::OperandLike<X> high) {
  return detail::binary("min", detail::binary("max", x, low.input), high.input);
}

/// `a * b + c`.
template <detail::TracedFloat X>
auto fma(X&& a, detail::OperandLike<X> b, detail::OperandLike<X> c) {
  const detail::Line line = b.input.line;
  return detail::wrap<detail::TypeOf<X>>(
      detail::trace::apply("fma", {detail::Internals::read(a, line), b.input, c.input}, line));
}
template <detail::TracedFloat X>
auto fma(detail::LiteralLike<X> a, X&& b, detail::OperandLike<X> c) {
  const detail::Line line = a.input.line;
  return detail::wrap<detail::TypeOf<X>>(
      detail::trace::apply("fma", {a.input, detail::Internals::read(b, line), c.input}, line));
}

/// `1 / sqrt(x)`.
auto rsqrt(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("rsqrt", x, line);
}

/// These and all that follow are as in <cmath>.
auto floor(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("floor", x, line);
}
auto ceil(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("ceil", x, line);
}
auto trunc(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("trunc", x, line);
}
auto round(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("round", x, line);
}
auto rint(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("rint", x, line);
}
auto sqrt(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("sqrt", x, line);
}
auto cbrt(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("cbrt", x, line);
}
auto exp(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("exp", x, line);
}
auto exp2(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("exp2", x, line);
}
auto expm1(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("expm1", x, line);
}
auto log(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("log", x, line);
}
auto log2(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("log2", x, line);
}
auto log10(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("log10", x, line);
}
auto log1p(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("log1p", x, line);
}
auto sin(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("sin", x, line);
}
auto cos(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("cos", x, line);
}
auto tan(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("tan", x, line);
}
auto asin(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("asin", x, line);
}
auto acos(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("acos", x, line);
}
auto atan(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("atan", x, line);
}
auto sinh(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("sinh", x, line);
}
auto cosh(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("cosh", x, line);
}
auto tanh(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("tanh", x, line);
}
auto asinh(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("asinh", x, line);
}
auto acosh(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("acosh", x, line);
}
auto atanh(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("atanh", x, line);
}
auto erf(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("erf", x, line);
}
auto erfc(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("erfc", x, line);
}
auto lgamma(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("lgamma", x, line);
}
auto tgamma(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("tgamma", x, line);
}
auto fabs(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::unary("abs", x, line);
}

auto isnan(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::test("isnan", x, line);
}
auto isinf(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::test("isinf", x, line);
}
auto isfinite(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::test("isfinite", x, line);
}
auto signbit(detail::TracedFloat auto&& x, detail::Line line = detail::Line::here()) {
  return detail::test("signbit", x, line);
}

template <detail::TracedFloat X>
auto copysign(X&& a, detail::OperandLike<X> b) {
  return detail::binary("copysign", a, b.input);
}
template <detail::TracedFloat X>
auto copysign(detail::LiteralLike<X> a, X&& b) {
  return detail::binary("copysign", a.input, b);
}

template <detail::TracedFloat X>
auto pow(X&& a, detail::OperandLike<X> b) {
  return detail::binary("pow", a, b.input);
}
template <detail::TracedFloat X>
auto pow(detail::LiteralLike<X> a, X&& b) {
  return detail::binary("pow", a.input, b);
}

template <detail::TracedFloat X>
auto atan2(X&& a, detail::OperandLike<X> b) {
  return detail::binary("atan2", a, b.input);
}
template <detail::TracedFloat X>
auto atan2(detail::LiteralLike<X> a, X&& b) {
  return detail::binary("atan2", a.input, b);
}

template <detail::TracedFloat X>
auto hypot(X&& a, detail::OperandLike<X> b) {
  return detail::binary("hypot", a, b.input);
}
template <detail::TracedFloat X>
auto hypot(detail::LiteralLike<X> a, X&& b) {
  return detail::binary("hypot", a.input, b);
}

template <detail::TracedFloat X>
auto fmod(X&& a, detail::OperandLike<X> b) {
  return detail::binary("fmod", a, b.input);
}
template <detail::TracedFloat X>
auto fmod(detail::LiteralLike<X> a, X&& b) {
  return detail::binary("fmod", a.input, b);
}

}  // namespace reprise

#pragma GCC visibility pop
