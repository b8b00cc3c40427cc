#pragma once

// Making and combining the lanes of a `Vec`. Operators and math functions already work lane by lane.

#include <reprise/lang/value.hpp>

#pragma GCC visibility push(default)

namespace reprise {

namespace detail::inline language {

template <class X>
concept TracedPrimitive = Traced<X> && Primitive<TypeOf<X>>;
template <class X>
concept TracedVec = Traced<X> && is_vec<TypeOf<X>>;

template <class X, class... Inputs>
auto gather(const Inputs&... lanes) {
  return wrap<Vec<TypeOf<X>, sizeof...(Inputs)>>(trace::gather({lanes...}));
}

template <class X>
Val<LaneOf<TypeOf<X>>> fold(std::string_view operation, const X& x, Line line) {
  return wrap<LaneOf<TypeOf<X>>>(trace::fold(operation, Internals::read(x, line)));
}

}  // namespace detail::inline language

/// A `Vec` of these lanes, which have one type. With up to four lanes, all but one may be literals.
template <detail::TracedPrimitive X>
auto vec(X&& x, detail::OperandLike<X> y) {
  return detail::gather<X>(detail::Internals::read(x, y.input.line), y.input);
}
template <detail::TracedPrimitive X>
auto vec(detail::LiteralLike<X> x, X&& y) {
  return detail::gather<X>(x.input, detail::Internals::read(y, x.input.line));
}
template <detail::TracedPrimitive X>
auto vec(X&& x, detail::OperandLike<X> y, detail::OperandLike<X> z) {
  return detail::gather<X>(detail::Internals::read(x, y.input.line), y.input, z.input);
}
template <detail::TracedPrimitive X>
auto vec(detail::LiteralLike<X> x, X&& y, detail::OperandLike<X> z) {
  return detail::gather<X>(x.input, detail::Internals::read(y, x.input.line), z.input);
}
template <detail::TracedPrimitive X>
auto vec(detail::LiteralLike<X> x, detail::LiteralLike<X> y, X&& z) {
  return detail::gather<X>(x.input, y.input, detail::Internals::read(z, x.input.line));
}
template <detail::TracedPrimitive X>
auto vec(X&& x, detail::OperandLike<X> y, detail::OperandLike<X> z, detail::OperandLike<X> w) {
  return detail::gather<X>(detail::Internals::read(x, y.input.line), y.input, z.input, w.input);
}
template <detail::TracedPrimitive X>
auto vec(detail::LiteralLike<X> x, X&& y, detail::OperandLike<X> z, detail::OperandLike<X> w) {
  return detail::gather<X>(x.input, detail::Internals::read(y, x.input.line), z.input, w.input);
}
template <detail::TracedPrimitive X>
auto vec(detail::LiteralLike<X> x, detail::LiteralLike<X> y, X&& z, detail::OperandLike<X> w) {
  return detail::gather<X>(x.input, y.input, detail::Internals::read(z, x.input.line), w.input);
}
template <detail::TracedPrimitive X>
auto vec(detail::LiteralLike<X> x, detail::LiteralLike<X> y, detail::LiteralLike<X> z, X&& w) {
  return detail::gather<X>(x.input, y.input, z.input, detail::Internals::read(w, x.input.line));
}
template <detail::TracedPrimitive X, detail::TracedAs<detail::TypeOf<X>>... Rest>
  requires(sizeof...(Rest) > 2)
auto vec(X&& x, detail::OperandLike<X> y, Rest&&... rest) {
  const detail::Line line = y.input.line;
  return detail::gather<X>(detail::Internals::read(x, line), y.input, detail::Internals::read(rest, line)...);
}

/// The sum of the products of the lanes, from the first to the last.
template <detail::TracedVec X>
  requires detail::TracedNumber<X>
auto dot(X&& a, detail::OperandLike<X> b) {
  return detail::fold("add", detail::binary("multiply", a, b.input), b.input.line);
}

/// `sqrt(dot(x, x))`.
template <detail::TracedVec X>
  requires detail::TracedFloat<X>
auto length(X&& x, detail::Line line = detail::Line::here()) {
  const auto value = detail::wrap<detail::TypeOf<X>>(detail::Internals::read(x, line).value);
  return detail::unary("sqrt", dot(value, {value, line}), line);
}

/// `x / length(x)`.
template <detail::TracedVec X>
  requires detail::TracedFloat<X>
auto normalize(X&& x, detail::Line line = detail::Line::here()) {
  const auto value = detail::wrap<detail::TypeOf<X>>(detail::Internals::read(x, line).value);
  return detail::binary("divide", value, detail::OperandLike<X>(length(value, line), line).input);
}

/// The cross product of two vectors of three lanes.
template <detail::TracedNumber X>
  requires(detail::kLayout<detail::TypeOf<X>>.lanes == 3)
auto cross(X&& a, detail::OperandLike<X> b) {
  return detail::binary("cross", a, b.input);
}

/// Whether any lane of a comparison's result is true.
template <detail::TracedVec X>
  requires std::is_same_v<detail::LaneOf<detail::TypeOf<X>>, bool>
Val<bool> any(X&& mask, detail::Line line = detail::Line::here()) {
  return detail::fold("bit_or", mask, line);
}
/// Whether every lane of a comparison's result is true.
template <detail::TracedVec X>
  requires std::is_same_v<detail::LaneOf<detail::TypeOf<X>>, bool>
Val<bool> all(X&& mask, detail::Line line = detail::Line::here()) {
  return detail::fold("bit_and", mask, line);
}

}  // namespace reprise

#pragma GCC visibility pop
