#pragma once

// Numbers that are known now, or when a recording is replayed.

#include <reprise/types.hpp>

#include <memory>

#pragma GCC visibility push(default)

namespace reprise {

namespace detail {
enum class ScalarOp : u8 { add, subtract, multiply, divide, remainder, ceil_div, min, max };
}  // namespace detail

/// A `Scalar` whose type is checked at run time.
class AnyScalar {
 public:
  /// A `u64` zero.
  AnyScalar() noexcept = default;
  /// A known value of the type `T`.
  template <detail::Element T>
  AnyScalar(const T& value) : type_(element_type_of<T>()) {
    if constexpr (sizeof(T) <= sizeof(bits_)) {
      __builtin_memcpy(&bits_, &value, sizeof(T));
    } else {
      *this = AnyScalar(type_, &value);
    }
  }
  /// Copies `type.size_bytes` bytes.
  AnyScalar(ElementType type, const void* bytes);

  /// It is known even if the value is not.
  [[nodiscard]] ElementType type() const noexcept { return type_; }
  /// False if the value depends on a recording's parameters.
  [[nodiscard]] bool is_known() const noexcept;
  /// Integers convert with a range check, and any number to a float. Throws `invalid_argument` otherwise.
  [[nodiscard]] AnyScalar to(ElementType type) const;
  /// Throws `invalid_state` unless `is_known()`, and as `to` does.
  template <detail::Element T>
  [[nodiscard]] T value() const {
    T result;
    copy_to(element_type_of<T>(), &result);
    return result;
  }

 private:
  friend struct detail::Handles;
  void copy_to(ElementType type, void* bytes) const;

  ElementType type_ = element_type_of<u64>();
  u64 bits_ = 0;
  std::shared_ptr<const detail::ScalarBody> body_;
};

template <detail::Element T>
class Scalar;

namespace detail {

AnyScalar apply(ScalarOp op, ElementType type, const AnyScalar& left, const AnyScalar& right);

template <class T>
struct ScalarValue {
  using type = T;
};
template <class T>
struct ScalarValue<Scalar<T>> {
  using type = T;
};
/// `T` for both `T` and `Scalar<T>`.
template <class T>
using ValueOf = typename ScalarValue<std::remove_cvref_t<T>>::type;

template <class T>
concept IsScalar = !std::is_same_v<ValueOf<T>, std::remove_cvref_t<T>>;

/// Whether a `From` may be given where a `To` is wanted. A float never becomes an integer.
template <class From, class To>
concept ConvertsTo = std::is_same_v<From, To> || (Integer<From> && Integer<To>) || (Number<From> && Float<To>);

// A plain number takes the type of the Scalar beside it; two Scalars take their common type.
template <class A, class B>
struct ScalarResult {};
template <Number T, ConvertsTo<T> B>
struct ScalarResult<Scalar<T>, B> {
  using type = T;
};
template <Number T, ConvertsTo<T> A>
struct ScalarResult<A, Scalar<T>> {
  using type = T;
};
template <Number T, Number U>
  requires(std::is_same_v<T, U> || (Integer<T> && Integer<U>))
struct ScalarResult<Scalar<T>, Scalar<U>>
    : std::conditional_t<std::is_same_v<T, U>, std::type_identity<T>, std::common_type<T, U>> {};
template <class A, class B>
using ResultOf = typename ScalarResult<A, B>::type;

template <class A, class B>
Scalar<ResultOf<A, B>> apply(ScalarOp op, const A& left, const B& right) {
  return Scalar<ResultOf<A, B>>(apply(op, element_type_of<ResultOf<A, B>>(), left, right));
}

}  // namespace detail

/// A number, vector or struct that is known now or at replay. Integer arithmetic on it is checked: an overflow or a
/// division by zero is `invalid_argument`, thrown at once if the values are known and otherwise by `replay`.
template <detail::Element T>
class Scalar : public AnyScalar {
 public:
  /// Zero.
  Scalar() : AnyScalar(T{}) {}
  Scalar(const T& value) : AnyScalar(value) {}
  /// Throws `invalid_argument` for an integer that does not fit.
  template <detail::ConvertsTo<T> U>
  Scalar(const U& value) : Scalar(AnyScalar(value)) {}
  /// C++ would otherwise drop a float's fraction on the way to `T`.
  template <detail::Primitive U>
    requires(!detail::ConvertsTo<U, T>)
  Scalar(const U& value) = delete;
  template <detail::Integer U>
    requires detail::Integer<T>
  Scalar(const Scalar<U>& value) : Scalar(static_cast<const AnyScalar&>(value)) {}
  /// Converts as `AnyScalar::to` does. This is also the way from an integer `Scalar` to a float one.
  explicit Scalar(const AnyScalar& value) : AnyScalar(value.to(element_type_of<T>())) {}

  /// Throws `invalid_state` unless `is_known()`.
  [[nodiscard]] T value() const { return AnyScalar::value<T>(); }
};

/// Each of these takes two `Scalar`s, or one and a plain number, and is known if both sides are.
template <class A, class B>
Scalar<detail::ResultOf<A, B>> operator+(const A& left, const B& right) {
  return detail::apply(detail::ScalarOp::add, left, right);
}
template <class A, class B>
Scalar<detail::ResultOf<A, B>> operator-(const A& left, const B& right) {
  return detail::apply(detail::ScalarOp::subtract, left, right);
}
template <class A, class B>
Scalar<detail::ResultOf<A, B>> operator*(const A& left, const B& right) {
  return detail::apply(detail::ScalarOp::multiply, left, right);
}
template <class A, class B>
Scalar<detail::ResultOf<A, B>> operator/(const A& left, const B& right) {
  return detail::apply(detail::ScalarOp::divide, left, right);
}
template <class A, class B>
  requires detail::Integer<detail::ResultOf<A, B>>
Scalar<detail::ResultOf<A, B>> operator%(const A& left, const B& right) {
  return detail::apply(detail::ScalarOp::remainder, left, right);
}
/// The quotient, rounded up.
template <class A, class B>
  requires detail::Integer<detail::ResultOf<A, B>>
Scalar<detail::ResultOf<A, B>> ceil_div(const A& left, const B& right) {
  return detail::apply(detail::ScalarOp::ceil_div, left, right);
}
/// The lesser.
template <class A, class B>
Scalar<detail::ResultOf<A, B>> min(const A& left, const B& right) {
  return detail::apply(detail::ScalarOp::min, left, right);
}
/// The greater.
template <class A, class B>
Scalar<detail::ResultOf<A, B>> max(const A& left, const B& right) {
  return detail::apply(detail::ScalarOp::max, left, right);
}

/// A size, offset or count: any integer or integer `Scalar`. The call that takes it checks its range.
class Count : public AnyScalar {
 public:
  template <class T>
    requires detail::Integer<detail::ValueOf<T>>
  Count(const T& value) : AnyScalar(value) {}
  explicit Count(const AnyScalar& value) : AnyScalar(value) {}
};

}  // namespace reprise

#pragma GCC visibility pop
