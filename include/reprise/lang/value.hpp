#pragma once

// Values in a kernel, and conversions between them.

#include <reprise/detail/operators.hpp>

#pragma GCC visibility push(default)

namespace reprise {

/// A number, bool, `Vec` or struct that a kernel computes. It never changes, and is valid to the end of the branch or
/// loop body that made it.
template <class T>
class Val : public detail::Operators<T> {
  static_assert(detail::Computable<T>, "a Val holds a number, a bool, a Vec or a plain struct of those, without const");

 public:
  using value_type = T;

  // A host variable is not a constant expression. Pass it as an argument, or fix its value with rp::constant(v).
  template <detail::LiteralFor<T> U>
  consteval Val(U literal_or_rp_constant) : value_(detail::literal_value<detail::LaneOf<T>>(literal_or_rp_constant)) {}
  /// What a variable or an element holds now.
  template <detail::TracedAs<T> X>
    requires(!std::is_same_v<std::remove_cvref_t<X>, Val>)
  Val(X&& x, detail::Line line = detail::Line::here()) : value_(detail::Internals::read(x, line).value) {}
  template <detail::NamedElementNeedsLoad X>
  Val(X&&) = delete;  // An element kept in a named `auto`: take x[i].load().
  Val(const Val&) = default;

  Val& operator=(const Val&) = delete;      // A Val never changes: use a Var.
  explicit operator bool() const = delete;  // Not known while tracing: use rp::if_, rp::while_ or rp::select.

  /// A lane of a `Vec`, or an element of a member array.
  auto operator[](detail::Position position) const
    requires detail::HasItems<T>
  {
    using Item = detail::ItemOf<T>;
    return detail::wrap<Item>(
        detail::trace::element(input(position.input.line), position.input, detail::kLayout<Item>));
  }

  /// A field of a struct, as in `p.get(&Params::dt)`.
  template <class Field, class Owner>
    requires std::is_base_of_v<Owner, T>
  [[nodiscard]] Val<detail::Canonical<Field>> get(Field Owner::* member,
                                                  detail::Line line = detail::Line::here()) const {
    using Part = detail::Canonical<Field>;
    return detail::wrap<Part>(detail::trace::extract(input(line), detail::offset_of<T>(member), detail::kLayout<Part>));
  }

  /// A copy of a struct with one field replaced.
  template <class Field, class Owner>
    requires std::is_base_of_v<Owner, T>
  [[nodiscard]] Val with(Field Owner::* member, detail::Operand<detail::Canonical<Field>> value) const {
    return detail::wrap<T>(detail::trace::insert(input(value.input.line), detail::offset_of<T>(member), value.input));
  }

 private:
  friend struct detail::Internals;
  Val(detail::Internals, detail::Value value) : value_(value) {}
  [[nodiscard]] detail::Input input(detail::Line line) const { return detail::Internals::read(*this, line); }

  detail::Value value_;
};

template <detail::Traced X>
Val(X&&) -> Val<detail::TypeOf<X>>;

namespace detail::inline language {

template <class X>
Val<TypeOf<X>> unary(std::string_view operation, const X& x, Line line) {
  return wrap<TypeOf<X>>(trace::apply(operation, {Internals::read(x, line)}, line));
}
template <class X>
Val<WithLane<TypeOf<X>, bool>> test(std::string_view operation, const X& x, Line line) {
  return wrap<WithLane<TypeOf<X>, bool>>(trace::apply(operation, {Internals::read(x, line)}, line));
}
template <class X>
Val<TypeOf<X>> binary(std::string_view operation, const X& left, const Input& right) {
  return binary<TypeOf<X>>(operation, Internals::read(left, right.line), right);
}
template <class X>
Val<TypeOf<X>> binary(std::string_view operation, const Input& left, const X& right) {
  return binary<TypeOf<X>>(operation, left, Internals::read(right, left.line));
}

}  // namespace detail::inline language

/// Fixes a host value in the kernel, as it is while the kernel is traced. `constant<T>(v)` converts it as an argument
/// would be converted.
template <class T = void, detail::Element Host>
  requires std::is_void_v<T> || detail::ConvertsTo<Host, T>
auto constant(const Host& value, detail::Line line = detail::Line::here()) {
  if constexpr (!std::is_void_v<T> && !std::is_same_v<T, Host>) {
    return constant(AnyScalar(value).value<T>(), line);
  } else {
    return detail::wrap<detail::Canonical<Host>>(detail::trace::constant(detail::kLayout<Host>, &value, line));
  }
}

/// Converts a value, or each lane of a `Vec`. Integers wrap; a float saturates to an integer, and NaN gives 0.
template <class T, detail::TracedLanes X>
  requires detail::Primitive<T> || std::is_same_v<T, detail::WithLane<detail::TypeOf<X>, detail::LaneOf<T>>>
auto cast(X&& x, detail::Line line = detail::Line::here()) {
  return detail::wrap<detail::WithLane<detail::TypeOf<X>, detail::LaneOf<T>>>(
      detail::trace::cast(detail::Internals::read(x, line), detail::kLayout<T>.scalar, false));
}

/// The same bytes as another type of their size: `u32` as `f32`, or as `Vec<u8, 4>`.
template <detail::Element T, detail::Traced X>
  requires(sizeof(T) == sizeof(detail::TypeOf<X>))
Val<T> bit_cast(X&& x, detail::Line line = detail::Line::here()) {
  return detail::wrap<T>(detail::trace::extract(detail::Internals::read(x, line), 0, detail::kLayout<T>));
}

}  // namespace reprise

#pragma GCC visibility pop
