#pragma once

// What the language's operators and functions take: values, variables, elements and literals, each with its line.

#include <reprise/detail/trace.hpp>

#include <concepts>
#include <utility>

#pragma GCC visibility push(default)

namespace reprise {

template <class T>
class Var;
template <class T>
class Ref;

namespace detail::inline language {

template <class T>
struct LaneTraits {
  using Lane = T;
  template <class U>
  using With = U;
};
template <class T, u32 N>
struct LaneTraits<Vec<T, N>> {
  using Lane = T;
  template <class U>
  using With = Vec<U, N>;
};
/// `T` for both `T` and `Vec<T, N>`.
template <class T>
using LaneOf = typename LaneTraits<T>::Lane;
/// `T` with `Lane` in each lane.
template <class T, class Lane>
using WithLane = typename LaneTraits<T>::template With<Lane>;

template <class T>
struct CanonicalType : std::type_identity<T> {};
template <Integer T>
struct CanonicalType<T> : std::conditional<sizeof(T) == 8, std::conditional_t<std::is_signed_v<T>, i64, u64>, T> {};
template <class T>
  requires std::is_enum_v<T>
struct CanonicalType<T> : CanonicalType<std::underlying_type_t<T>> {};
/// The language's name for a host type: an enumeration is its integer, and both `long` and `long long` are `i64`.
template <class T>
using Canonical = typename CanonicalType<std::remove_cv_t<T>>::type;

template <class T>
struct Items {};
template <class T, u32 N>
struct Items<Vec<T, N>> : std::type_identity<T> {};
template <class T, std::size_t N>
struct Items<T[N]> : std::type_identity<Canonical<T>> {};
template <class T>
  requires(sizeof(T) == std::tuple_size<T>::value * sizeof(typename T::value_type))
struct Items<T> : std::type_identity<Canonical<typename T::value_type>> {};
/// What `[]` gives of a `Vec`, or of a member that is an array or a `std::array`.
template <class T>
using ItemOf = typename Items<T>::type;
template <class T>
concept HasItems = requires { typename ItemOf<T>; };

/// An element, or a struct's array of them.
template <class T>
concept Computable = Element<std::remove_all_extents_t<T>> && !std::is_const_v<T>;

template <Computable T>
consteval ElementType layout_of() {
  if constexpr (std::is_array_v<T>) {
    return {ScalarType::structure, 1, alignof(T), sizeof(T)};
  } else {
    return element_type_of<T>();
  }
}
template <class T>
inline constexpr ElementType kLayout = layout_of<T>();

template <class T, class Field, class Owner>
u32 offset_of(Field Owner::* member) {
  alignas(T) unsigned char bytes[sizeof(T)]{};
  const Owner& object = *reinterpret_cast<const T*>(bytes);
  return static_cast<u32>(reinterpret_cast<const unsigned char*>(&(object.*member)) - bytes);
}

template <class X>
struct TracedType {};
template <class T>
struct TracedType<Val<T>> : std::type_identity<T> {};
template <class T>
struct TracedType<Var<T>> : std::type_identity<T> {};
template <class T>
struct TracedType<Ref<T>> : std::remove_const<T> {};
/// `T` for a `Val<T>`, a `Var<T>` or an element of type `T`.
template <class X>
using TypeOf = typename TracedType<std::remove_cvref_t<X>>::type;

template <class X>
inline constexpr bool is_ref = false;
template <class T>
inline constexpr bool is_ref<Ref<T>> = true;

/// `auto e = x[i]` would read memory at each use of `e`, and not where it is written: take `x[i].load()`.
template <class X>
concept NamedElementNeedsLoad = is_ref<std::remove_cvref_t<X>> && std::is_lvalue_reference_v<X>;

// These take the `X` of a parameter `X&&`.
template <class X>
concept Traced = requires { typename TypeOf<X>; } && !NamedElementNeedsLoad<X>;
template <class X, class T>
concept TracedAs = Traced<X> && std::is_same_v<TypeOf<X>, T>;
template <class X>
concept TracedLanes = Traced<X> && Primitive<LaneOf<TypeOf<X>>>;
template <class X>
concept TracedNumber = Traced<X> && Number<LaneOf<TypeOf<X>>>;
template <class X>
concept TracedInteger = Traced<X> && Integer<LaneOf<TypeOf<X>>>;
template <class X>
concept TracedFloat = Traced<X> && Float<LaneOf<TypeOf<X>>>;

/// The way into the language's classes.
struct Internals {
  template <class Handle, class... Args>
  static Handle make(const Args&... arguments) {
    return Handle(Internals(), arguments...);
  }

  template <class T>
  static Input read(const Val<T>& value, Line line) {
    return {value.value_, kLayout<T>, line};
  }
  template <class X>
  static Input read(const X& x, Line line) {
    return {trace::load(place(x, line)), kLayout<TypeOf<X>>, line};
  }

  template <class T>
  static Value memory(const Span<T>& span) {
    return span.memory_;
  }

  template <class T>
  static Lvalue place(const Var<T>& variable, Line line) {
    return {variable.root_, 0, kLayout<T>, line};
  }
  template <class T>
  static Lvalue place(const Ref<T>& element, Line) {
    return element.place_;
  }
};

template <class T>
Val<T> wrap(Value value) {
  return Internals::make<Val<T>>(value);
}

template <class From, class To>
concept LiteralFor = std::is_scalar_v<From> && ConvertsTo<Canonical<From>, LaneOf<To>>;

// Not constexpr, so that reaching it is a compile error that shows its name.
void this_literal_does_not_fit_the_type_beside_it();

template <class T, class Written>
consteval Value literal_value(Written written) {
  using From = Canonical<Written>;
  const auto literal = static_cast<From>(written);
  if constexpr (std::is_integral_v<T>) {
    const auto converted = static_cast<T>(literal);
    if (static_cast<From>(converted) != literal || (converted > T{}) != (literal > From{})) {
      this_literal_does_not_fit_the_type_beside_it();
    }
    return {Value::kBits, static_cast<u64>(converted)};
  } else if constexpr (std::is_same_v<T, f32>) {
    return {Value::kBits, __builtin_bit_cast(u32, static_cast<f32>(literal))};
  } else {
    return {Value::kUnrounded, __builtin_bit_cast(u64, static_cast<f64>(literal))};
  }
}

enum class Takes : u8 {
  anything,
  literals,
  exact_literals,
  /// As `anything`, but `u64{1} << lane` must not quietly become a 32-bit shift.
  no_wider_literals,
};

/// A parameter of type `T`. It is never deduced, since only a plain conversion can tell a literal from a variable.
template <class T, Takes kTakes = Takes::anything>
struct Operand {
  static constexpr bool kTakesTraced = kTakes == Takes::anything || kTakes == Takes::no_wider_literals;

  template <Traced X>
    requires kTakesTraced && (std::is_same_v<TypeOf<X>, T> || std::is_same_v<TypeOf<X>, LaneOf<T>>)
  Operand(X&& x, Line line = Line::here()) : input{Internals::read(x, line).value, kLayout<T>, line} {}

  // A host variable is not a constant expression. Pass it as an argument, or fix its value with rp::constant(v).
  template <LiteralFor<T> U>
    requires(kTakes != Takes::exact_literals || std::is_same_v<Canonical<U>, T>) &&
            (kTakes != Takes::no_wider_literals || sizeof(U) <= 4 || sizeof(LaneOf<T>) == 8)
  consteval Operand(U literal_or_rp_constant, Line line = Line::here())
      : input{literal_value<LaneOf<T>>(literal_or_rp_constant), kLayout<T>, line} {}

  template <NamedElementNeedsLoad X>
    requires kTakesTraced && std::is_same_v<TypeOf<X>, T>
  Operand(X&&) = delete;  // An element kept in a named `auto`: take x[i].load().

  Input input;
};

template <class X>
using OperandLike = Operand<TypeOf<X>>;
template <class X>
using LiteralLike = Operand<TypeOf<X>, Takes::literals>;

/// An index, a size or a count of bits, of any integer type.
struct Index {
  template <Traced X>
    requires Integer<TypeOf<X>>
  Index(X&& x, Line line = Line::here()) : input(Internals::read(x, line)) {}

  // A host variable is not a constant expression. Pass it as an argument, or fix its value with rp::constant(v).
  template <LiteralFor<u64> U>
  consteval Index(U literal_or_rp_constant, Line line = Line::here())
      : input{literal_value<u64>(literal_or_rp_constant),
              static_cast<u64>(literal_or_rp_constant) >> 32U == 0 ? kLayout<u32> : kLayout<u64>, line} {}

  template <NamedElementNeedsLoad X>
  Index(X&&) = delete;  // An element kept in a named `auto`: take x[i].load().

  Input input;
};

/// A lane of a `Vec`, or a position in a member array. Unlike an `Index` it may be a host variable, as in a C++ loop.
struct Position {
  template <Traced X>
    requires Integer<TypeOf<X>>
  Position(X&& x, Line line = Line::here()) : input(Internals::read(x, line)) {}
  template <LiteralFor<u64> U>
  Position(U position, Line line = Line::here())
      : input{{Value::kBits, static_cast<u64>(position)}, kLayout<Canonical<U>>, line} {}

  Input input;
};

}  // namespace detail::inline language

}  // namespace reprise

#pragma GCC visibility pop
