#pragma once

// The types that buffers hold and kernels compute with.

#include <reprise/detail/states.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#pragma GCC visibility push(default)

namespace reprise {

/// Integers and IEEE 754 floats, by their number of bits.
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using f32 = float;
using f64 = double;

/// IEEE 754 binary16. On the host it only converts; kernels compute with it.
struct f16 {
  u16 bits;

  f16() = default;
  /// Rounds to nearest, ties to even.
  explicit f16(f64 value) noexcept;
  /// Exact.
  operator f32() const noexcept;
};

/// The upper half of an `f32`. On the host it only converts; kernels compute with it.
struct bf16 {
  u16 bits;

  bf16() = default;
  /// Rounds to nearest, ties to even.
  explicit bf16(f64 value) noexcept;
  /// Exact.
  operator f32() const noexcept;
};

/// `N` values with no padding, aligned like one `T`.
template <class T, u32 N>
struct Vec {
  static_assert(N >= 2 && N <= 16, "a Vec has 2 to 16 lanes");
  T lanes[N];

  constexpr T& operator[](std::size_t lane) noexcept { return lanes[lane]; }
  constexpr const T& operator[](std::size_t lane) const noexcept { return lanes[lane]; }
  friend constexpr bool operator==(const Vec&, const Vec&) = default;
};

// GCC takes these enumerators to shadow the types that they name.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
/// `structure` stands for any plain struct, of which only the size and alignment are known.
enum class ScalarType : u8 { boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, structure };
#pragma GCC diagnostic pop

/// A buffer's element type or an argument's type, at run time.
struct ElementType {
  ScalarType scalar = ScalarType::u8;
  u8 lanes = 1;
  u16 alignment_bytes = 1;
  u32 size_bytes = 1;

  friend constexpr bool operator==(const ElementType&, const ElementType&) = default;
};

/// As in `f32`, `Vec<u8, 4>` or `struct of 12 bytes`.
std::string to_string(ElementType type);

namespace detail {

template <class T>
concept Integer = std::is_integral_v<T> && !std::is_same_v<std::remove_cv_t<T>, bool> && sizeof(T) <= 8;

template <class T>
concept Float = std::is_same_v<T, f32> || std::is_same_v<T, f64> || std::is_same_v<T, f16> || std::is_same_v<T, bf16>;

template <class T>
concept Number = Integer<T> || Float<T>;

template <class T>
concept Primitive = Number<T> || std::is_same_v<T, bool>;

template <class T>
inline constexpr bool is_vec = false;
template <class T, u32 N>
inline constexpr bool is_vec<Vec<T, N>> = true;

template <class T>
concept Struct = std::is_class_v<T> && std::is_trivially_copyable_v<T> && std::is_standard_layout_v<T> &&
                 std::is_aggregate_v<T> && !std::is_empty_v<T> && !is_vec<T>;

/// What a buffer can hold.
template <class T>
concept Element = Primitive<T> || is_vec<T> || Struct<T>;

template <Primitive T>
consteval ScalarType scalar_type_of() {
  using S = ScalarType;
  if constexpr (std::is_same_v<T, bool>) {
    return S::boolean;
  } else if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
    return sizeof(T) == 1 ? S::i8 : sizeof(T) == 2 ? S::i16 : sizeof(T) == 4 ? S::i32 : S::i64;
  } else if constexpr (std::is_integral_v<T>) {
    return sizeof(T) == 1 ? S::u8 : sizeof(T) == 2 ? S::u16 : sizeof(T) == 4 ? S::u32 : S::u64;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? S::f32 : S::f64;
  } else {
    return std::is_same_v<T, f16> ? S::f16 : S::bf16;
  }
}

}  // namespace detail

/// The run-time description of `T`.
template <detail::Element T>
consteval ElementType element_type_of() {
  if constexpr (detail::Primitive<T>) {
    return {detail::scalar_type_of<T>(), 1, alignof(T), sizeof(T)};
  } else if constexpr (detail::is_vec<T>) {
    using Lane = std::remove_extent_t<decltype(T::lanes)>;
    return {detail::scalar_type_of<Lane>(), std::extent_v<decltype(T::lanes)>, alignof(T), sizeof(T)};
  } else {
    return {ScalarType::structure, 1, alignof(T), sizeof(T)};
  }
}

}  // namespace reprise

#pragma GCC visibility pop
