#pragma once

// What a kernel can assign to.

#include <reprise/lang/value.hpp>

#pragma GCC visibility push(default)

namespace reprise {

/// What `x[i]` gives: an element, or a field or lane of an element or a `Var`. Use it in the expression that made it,
/// or keep its `load()`. It cannot be assigned if `T` is const.
template <class T>
class Ref : public detail::Operators<std::remove_const_t<T>>, public detail::Assignments<std::remove_const_t<T>> {
  template <class Part>
  using RefTo = Ref<std::conditional_t<std::is_const_v<T>, const Part, Part>>;

 public:
  using value_type = std::remove_const_t<T>;

  Ref(const Ref&) = delete;                 // An element has no copies: take x[i].load().
  explicit operator bool() const = delete;  // Not known while tracing: use rp::if_, rp::while_ or rp::select.

  // NOLINTBEGIN(misc-unconventional-assign-operator,performance-noexcept-move-constructor): these emit a store.
  // clang-format off
  void operator=(detail::Operand<value_type> value) && requires(!std::is_const_v<T>) {
    detail::trace::store(place_, value.input);
  }
  void operator=(Ref&& other) && requires(!std::is_const_v<T>) {
    detail::trace::store(place_, detail::Internals::read(other, place_.line));
  }
  // NOLINTEND(misc-unconventional-assign-operator,performance-noexcept-move-constructor)

  /// What the element holds now.
  [[nodiscard]] Val<value_type> load() && { return detail::wrap<value_type>(detail::trace::load(place_)); }
  // clang-format on

  /// A lane of a `Vec`, or an element of a member array. No other is touched.
  auto operator[](detail::Position position) &&
    requires detail::HasItems<value_type>
  {
    using Item = detail::ItemOf<value_type>;
    return detail::Internals::make<RefTo<Item>>(detail::trace::element(place_, position.input, detail::kLayout<Item>));
  }

  /// A field of a struct, as in `x[i].get(&Particle::mass)`. No other is touched.
  template <class Field, class Owner>
    requires std::is_base_of_v<Owner, value_type>
  [[nodiscard]] auto get(Field Owner::* member) && {
    using Part = detail::Canonical<Field>;
    return detail::Internals::make<RefTo<Part>>(detail::Lvalue{
        place_.root, place_.offset_bytes + detail::offset_of<value_type>(member), detail::kLayout<Part>, place_.line});
  }

 private:
  friend struct detail::Internals;
  Ref(detail::Internals, const detail::Lvalue& place) : place_(place) {}

  detail::Lvalue place_;
};

/// A variable of one invocation, valid to the end of the branch or loop body that declares it.
template <class T>
class Var : public detail::Operators<T>, public detail::Assignments<T> {
  static_assert(detail::Computable<T>, "a Var holds a number, a bool, a Vec or a plain struct of those, without const");

 public:
  using value_type = T;

  /// Starts as zero.
  Var(detail::Line line = detail::Line::here())
      : root_(detail::trace::variable({{detail::Value::kBits, 0}, detail::kLayout<T>, line}).root) {}
  /// As in `Var<f32> sum(0)`.
  explicit Var(detail::Operand<T> initial) : root_(detail::trace::variable(initial.input).root) {}
  template <detail::TracedAs<T> X>
    requires(!std::is_same_v<std::remove_cvref_t<X>, Var>)
  Var(X&& initial, detail::Line line = detail::Line::here())
      : root_(detail::trace::variable(detail::Internals::read(initial, line)).root) {}
  /// Takes over the variable, so that using `other` afterwards is a tracing error.
  Var(Var&& other) noexcept : root_(std::exchange(other.root_, {})) {}

  Var(const Var&) = delete;                 // Capture or pass a Var by reference, or take its load().
  explicit operator bool() const = delete;  // Not known while tracing: use rp::if_, rp::while_ or rp::select.

  // NOLINTBEGIN(misc-unconventional-assign-operator): these emit a store.
  void operator=(detail::Operand<T> value) {
    detail::trace::store(detail::Internals::place(*this, value.input.line), value.input);
  }
  // With `volatile` no temporary binds here, or assigning a Val would be ambiguous.
  void operator=(const volatile Var& other) {
    *this = detail::Operand<T>(const_cast<const Var&>(other), detail::Line{});
  }
  // NOLINTEND(misc-unconventional-assign-operator)

  /// What the variable holds now.
  [[nodiscard]] Val<T> load(detail::Line line = detail::Line::here()) const { return {*this, line}; }

  /// A lane of a `Vec`.
  auto operator[](detail::Position position)
    requires detail::HasItems<T>
  {
    return whole<T>(position.input.line)[position];
  }
  auto operator[](detail::Position position) const
    requires detail::HasItems<T>
  {
    return whole<const T>(position.input.line)[position];
  }

  /// A field of a struct, to read or assign.
  template <class Field, class Owner>
    requires std::is_base_of_v<Owner, T>
  [[nodiscard]] auto get(Field Owner::* member, detail::Line line = detail::Line::here()) {
    return whole<T>(line).get(member);
  }
  template <class Field, class Owner>
    requires std::is_base_of_v<Owner, T>
  [[nodiscard]] auto get(Field Owner::* member, detail::Line line = detail::Line::here()) const {
    return whole<const T>(line).get(member);
  }

 private:
  friend struct detail::Internals;
  template <class U>
  [[nodiscard]] Ref<U> whole(detail::Line line) const {
    return detail::Internals::make<Ref<U>>(detail::Internals::place(*this, line));
  }

  detail::Value root_;
};

template <detail::Traced X>
Var(X&&) -> Var<detail::TypeOf<X>>;

}  // namespace reprise

#pragma GCC visibility pop
