#pragma once

// Questions about scalar types.

#include <reprise/types.hpp>

#include <string_view>

namespace reprise::ir {

constexpr bool is_signed(ScalarType type) { return type >= ScalarType::i8 && type <= ScalarType::i64; }
constexpr bool is_unsigned(ScalarType type) { return type >= ScalarType::u8 && type <= ScalarType::u64; }
constexpr bool is_integer(ScalarType type) { return is_signed(type) || is_unsigned(type); }
constexpr bool is_float(ScalarType type) { return type >= ScalarType::f16 && type <= ScalarType::f64; }
constexpr bool is_half(ScalarType type) { return type == ScalarType::f16 || type == ScalarType::bf16; }

/// The size in memory. A `bool` takes one byte.
constexpr u32 size_bytes(ScalarType type) {
  switch (type) {
    case ScalarType::i16:
    case ScalarType::u16:
    case ScalarType::f16:
    case ScalarType::bf16: return 2;
    case ScalarType::i32:
    case ScalarType::u32:
    case ScalarType::f32: return 4;
    case ScalarType::i64:
    case ScalarType::u64:
    case ScalarType::f64: return 8;
    default: return 1;
  }
}

constexpr u32 size_bits(ScalarType type) { return 8 * size_bytes(type); }

constexpr ScalarType unsigned_of_size(u32 bytes) {
  return bytes == 1 ? ScalarType::u8 : bytes == 2 ? ScalarType::u16 : bytes == 4 ? ScalarType::u32 : ScalarType::u64;
}

constexpr ElementType element_type(ScalarType type) {
  return {type, 1, static_cast<u16>(size_bytes(type)), size_bytes(type)};
}

// A value of any scalar type is carried as its bits in memory, zero-extended to a u64.

/// Keeps the bits that `type` has.
constexpr u64 truncate(u64 bits, ScalarType type) { return bits & (~u64{0} >> (64 - size_bits(type))); }

constexpr i64 sign_extend(u64 bits, ScalarType type) {
  const u32 spare = 64 - size_bits(type);
  return static_cast<i64>(bits << spare) >> spare;
}

/// The exact value of a float type's bits.
f64 float_value(u64 bits, ScalarType type);
/// `value` rounded once to a float type, to nearest and ties to even.
u64 float_bits(f64 value, ScalarType type);

std::string_view name_of(ScalarType type);

}  // namespace reprise::ir
