#include "tensor/ops/type_rules.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "ir/types.hpp"

namespace reprise::lazy {
namespace {

using detail::bad_argument;

constexpr u32 kind_of(ScalarType type) { return ir::is_float(type) ? 2 : ir::is_integer(type) ? 1 : 0; }

}  // namespace

ScalarType common_type(std::string_view call, ScalarType first, ScalarType second) {
  if (first == second) return first;
  if (kind_of(first) != kind_of(second)) return kind_of(first) > kind_of(second) ? first : second;
  if (ir::is_half(first) && ir::is_half(second)) return ScalarType::f32;
  if (ir::is_signed(first) == ir::is_signed(second)) return std::max(first, second);
  const auto [with_sign, without] = std::minmax(first, second);
  if (without == ScalarType::u64) {
    throw bad_argument(call, "the types", "ones that some type holds both of; cast one",
                       std::string(ir::name_of(first)) + " and " + std::string(ir::name_of(second)));
  }
  const ScalarType wider = without == ScalarType::u8    ? ScalarType::i16
                           : without == ScalarType::u16 ? ScalarType::i32
                                                        : ScalarType::i64;
  return std::max(with_sign, wider);
}

ScalarType type_beside_number(ScalarType tensor, ScalarType number) {
  if (kind_of(number) <= kind_of(tensor)) return tensor;
  return ir::is_float(number) ? ScalarType::f32 : ScalarType::i32;
}

ScalarType type_under(std::string_view call, TypeRule rule, ScalarType common) {
  const auto require = [&](bool holds, const char* expected) {
    if (!holds) throw bad_argument(call, "the type", expected, std::string(ir::name_of(common)));
    return common;
  };
  switch (rule) {
    case TypeRule::numbers: return require(common != ScalarType::boolean, "integers or floats");
    case TypeRule::integers: return require(ir::is_integer(common), "integers");
    case TypeRule::bits: return require(!ir::is_float(common), "integers or bool");
    case TypeRule::floats:
    case TypeRule::float_test: return ir::is_float(common) ? common : ScalarType::f32;
    case TypeRule::logic: return ScalarType::boolean;
    case TypeRule::sums:
      if (ir::is_float(common) || ir::size_bytes(common) >= 4) return common;
      return ir::is_unsigned(common) ? ScalarType::u32 : ScalarType::i32;
    default: return common;
  }
}

void require_tensor_type(std::string_view call, ScalarType type) {
  if (type >= ScalarType::structure) throw bad_argument(call, "the type", "a number or bool", "a struct");
}

AnyScalar number_as(std::string_view call, const AnyScalar& number, ScalarType type) {
  const ElementType from = number.type();
  if (from.scalar >= ScalarType::structure || from.lanes != 1) {
    throw bad_argument(call, "the scalar", "a number or bool", to_string(from));
  }
  if (from.scalar == type) return number;
  try {
    if (from.scalar != ScalarType::boolean && type != ScalarType::boolean) return number.to(ir::element_type(type));
    // Only a kernel can convert what only a replay knows.
    if (!number.is_known()) return number;
    if (type == ScalarType::boolean) return number.value<f64>() != 0;
    return AnyScalar(number.value<bool>() ? 1 : 0).to(ir::element_type(type));
  } catch (const Error& error) {
    throw bad_argument(call, "the scalar", error.expected(), error.received());
  }
}

}  // namespace reprise::lazy
