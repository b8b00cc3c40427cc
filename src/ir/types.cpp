#include "ir/types.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace reprise {
namespace {

// The two 16-bit floats differ only in how they share out 15 bits.
struct HalfFormat {
  int fraction_bits;

  [[nodiscard]] constexpr int bias() const { return (1 << (14 - fraction_bits)) - 1; }
  [[nodiscard]] constexpr u32 fraction_mask() const { return (1U << fraction_bits) - 1; }
  [[nodiscard]] constexpr u32 infinity() const { return 0x7fffU & ~fraction_mask(); }
};
constexpr HalfFormat kF16{10};
constexpr HalfFormat kBf16{7};

u16 encode(f64 value, HalfFormat format) {
  const u32 sign = std::signbit(value) ? 0x8000U : 0U;
  if (std::isnan(value)) return static_cast<u16>(sign | format.infinity() | (1U << (format.fraction_bits - 1)));
  const f64 magnitude = std::fabs(value);
  if (magnitude == 0) return static_cast<u16>(sign);
  if (magnitude >= std::ldexp(1.0, format.bias() + 1)) return static_cast<u16>(sign | format.infinity());
  const int exponent = std::max(std::ilogb(magnitude), 1 - format.bias());
  const auto units = static_cast<u32>(std::nearbyint(std::ldexp(magnitude, format.fraction_bits - exponent)));
  // The leading one in `units` carries into the exponent field, as does rounding up to the next power of two.
  return static_cast<u16>(sign | ((static_cast<u32>(exponent + format.bias() - 1) << format.fraction_bits) + units));
}

f32 decode(u16 bits, HalfFormat format) {
  const u32 fraction = bits & format.fraction_mask();
  const int field = (bits & 0x7fff) >> format.fraction_bits;
  f32 magnitude = 0;
  if ((bits & format.infinity()) == format.infinity()) {
    magnitude = fraction == 0 ? std::numeric_limits<f32>::infinity() : std::numeric_limits<f32>::quiet_NaN();
  } else {
    const u32 units = field == 0 ? fraction : fraction + format.fraction_mask() + 1;
    magnitude = std::ldexp(static_cast<f32>(units), std::max(field, 1) - format.bias() - format.fraction_bits);
  }
  return (bits & 0x8000U) != 0 ? -magnitude : magnitude;
}

}  // namespace

f16::f16(f64 value) noexcept : bits(encode(value, kF16)) {}
f16::operator f32() const noexcept { return decode(bits, kF16); }
bf16::bf16(f64 value) noexcept : bits(encode(value, kBf16)) {}
bf16::operator f32() const noexcept { return decode(bits, kBf16); }

std::string to_string(ElementType type) {
  if (type.scalar == ScalarType::structure) return "struct of " + std::to_string(type.size_bytes) + " bytes";
  const std::string name(ir::name_of(type.scalar));
  return type.lanes == 1 ? name : "Vec<" + name + ", " + std::to_string(type.lanes) + ">";
}

f64 ir::float_value(u64 bits, ScalarType type) {
  switch (type) {
    case ScalarType::f16: return decode(static_cast<u16>(bits), kF16);
    case ScalarType::bf16: return decode(static_cast<u16>(bits), kBf16);
    case ScalarType::f32: return std::bit_cast<f32>(static_cast<u32>(bits));
    default: return std::bit_cast<f64>(bits);
  }
}

u64 ir::float_bits(f64 value, ScalarType type) {
  switch (type) {
    case ScalarType::f16: return encode(value, kF16);
    case ScalarType::bf16: return encode(value, kBf16);
    case ScalarType::f32: return std::bit_cast<u32>(static_cast<f32>(value));
    default: return std::bit_cast<u64>(value);
  }
}

std::string_view ir::name_of(ScalarType type) {
  constexpr std::array<std::string_view, 14> kNames{"bool", "i8",  "i16", "i32",  "i64", "u8",  "u16",
                                                    "u32",  "u64", "f16", "bf16", "f32", "f64", "struct"};
  return kNames.at(static_cast<std::size_t>(type));
}

}  // namespace reprise
