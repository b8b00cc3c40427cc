#pragma once

#include "tensor/op_table.hpp"

namespace reprise::lazy {

/// The type that holds both, where any float holds any integer. Throws `invalid_argument` for `u64` and a signed type.
ScalarType common_type(std::string_view call, ScalarType first, ScalarType second);

/// The same for a tensor's type and a number's, which counts only if it is of a higher kind.
ScalarType type_beside_number(ScalarType tensor, ScalarType number);

/// What operands of the type `common` become under `rule`. Throws `invalid_argument` if it refuses them.
ScalarType type_under(std::string_view call, TypeRule rule, ScalarType common);

/// What arithmetic on `type` is done in.
constexpr ScalarType working_type(ScalarType type) {
  return type == ScalarType::f16 || type == ScalarType::bf16 ? ScalarType::f32 : type;
}

/// Throws `invalid_argument` for `structure` or a value that is no enumerator.
void require_tensor_type(std::string_view call, ScalarType type);

/// A number or a bool as `type`. Throws `invalid_argument` if it does not fit, or is a float and `type` an integer.
AnyScalar number_as(std::string_view call, const AnyScalar& number, ScalarType type);

}  // namespace reprise::lazy
