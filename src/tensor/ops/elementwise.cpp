#include <reprise/tensor/creation.hpp>
#include <reprise/tensor/elementwise.hpp>

#include <array>

#include "base/errors.hpp"
#include "ir/types.hpp"
#include "tensor/ops/operands.hpp"
#include "tensor/ops/type_rules.hpp"

namespace reprise {
namespace lazy {
namespace {

bool is_number(const TensorRef& operand) { return Insides::tensor(operand) == nullptr; }

/// Numbers are converted to `type`, or to bool if they are among the first `conditions` operands.
template <std::size_t Count>
Tensor submit_map(OpCode code, ScalarType type, ScalarType result_type,
                  const std::array<const TensorOrScalar*, Count>& given, std::size_t conditions) {
  const std::string_view call = row_of(code).name;
  const Tensor* first = nullptr;
  const Shape* shape = nullptr;
  Shape broadcast;
  for (const TensorOrScalar* operand : given) {
    if (is_number(*operand)) continue;
    const Tensor& tensor = tensor_of(call, *operand);
    if (first == nullptr) {
      first = &tensor;
      shape = &tensor.shape();
    } else if (tensor.shape() != *shape) {
      broadcast = broadcast_together(call, *shape, tensor.shape());
      shape = &broadcast;
    }
  }
  if (first == nullptr) throw detail::bad_argument(call, "at least one operand", "a tensor", "only numbers");
  Tensor result = unmade(call, *first, result_type, *shape);
  const auto operand_at = [&](std::size_t index) {
    if (!is_number(*given[index])) return input_operand(*Insides::tensor(*given[index]), *shape);
    return scalar_operand(
        number_as(call, Insides::scalar(*given[index]), index < conditions ? ScalarType::boolean : type));
  };
  const auto operands = [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::array{result_operand(result, shape->size()), operand_at(Index)...};
  }(std::make_index_sequence<Count>());
  if (!settle_if_empty(result)) submit(result, {code, type, *shape, operands});
  for (const TensorOrScalar* operand : given) release(*operand);
  return result;
}

ScalarType common_type_of(std::string_view call, std::span<const TensorOrScalar* const> operands) {
  std::optional<ScalarType> common;
  for (const TensorOrScalar* operand : operands) {
    if (is_number(*operand)) continue;
    const ScalarType type = array_of(tensor_of(call, *operand)).type;
    common = common ? common_type(call, *common, type) : type;
  }
  ScalarType type = common.value_or(ScalarType::boolean);
  for (const TensorOrScalar* operand : operands) {
    if (is_number(*operand)) type = type_beside_number(type, Insides::scalar(*operand).type().scalar);
  }
  return type;
}

template <std::size_t Count>
Tensor map_by_rule(OpCode code, const std::array<const TensorOrScalar*, Count>& given) {
  const std::string_view call = row_of(code).name;
  const TypeRule rule = row_of(code).types;
  const std::size_t conditions = rule == TypeRule::choice ? 1 : 0;
  const ScalarType common = rule == TypeRule::logic
                                ? ScalarType::boolean
                                : type_under(call, rule, common_type_of(call, std::span(given).subspan(conditions)));
  const bool is_test = rule == TypeRule::comparison || rule == TypeRule::float_test;
  // A number is compared as the tensor would hold it, but keeps the precision of `f32` in arithmetic.
  const ScalarType type = is_test ? common : working_type(common);
  return submit_map(code, type, is_test ? ScalarType::boolean : common, given, conditions);
}

}  // namespace

Tensor map_as(OpCode code, ScalarType type, ScalarType result_type, const TensorOrScalar& a) {
  return submit_map<1>(code, type, result_type, {&a}, 0);
}

Tensor map_as(OpCode code, ScalarType type, ScalarType result_type, const TensorOrScalar& a, const TensorOrScalar& b) {
  return submit_map<2>(code, type, result_type, {&a, &b}, 0);
}

Tensor map_as(OpCode code, ScalarType type, ScalarType result_type, const TensorOrScalar& a, const TensorOrScalar& b,
              const TensorOrScalar& c) {
  return submit_map<3>(code, type, result_type, {&a, &b, &c}, 0);
}

}  // namespace lazy

Tensor detail::tensors::map(OpCode op, const TensorRef& x) {
  const TensorOrScalar operand(x);
  return lazy::map_by_rule<1>(op, {&operand});
}

Tensor detail::tensors::map(OpCode op, const TensorOrScalar& a, const TensorOrScalar& b) {
  return lazy::map_by_rule<2>(op, {&a, &b});
}

Tensor detail::tensors::map(OpCode op, const TensorOrScalar& a, const TensorOrScalar& b, const TensorOrScalar& c) {
  return lazy::map_by_rule<3>(op, {&a, &b, &c});
}

Tensor cast(TensorRef x, ScalarType type) {
  lazy::require_tensor_type("cast", type);
  static_cast<void>(lazy::tensor_of("cast", x));
  return lazy::map_as(lazy::OpCode::copy, type, type, x);
}

Tensor copy(TensorRef x) { return cast(x, lazy::array_of(lazy::tensor_of("copy", x)).type); }

Tensor copy(TensorRef x, const Stream& stream) {
  const Tensor from = lazy::take("copy", x);
  if (from.stream().device() != stream.device()) {
    std::vector<std::byte> bytes(from.size() * ir::size_bytes(from.type()));
    from.read_bytes(bytes);
    return tensor(stream, from.type(), bytes, from.shape());
  }
  Tensor result = lazy::unmade("copy", stream, from.type(), from.shape());
  const std::array operands{lazy::result_operand(result, from.rank()), lazy::input_operand(from, from.shape())};
  if (!lazy::settle_if_empty(result)) lazy::submit(result, {lazy::OpCode::copy, from.type(), from.shape(), operands});
  return result;
}

}  // namespace reprise
