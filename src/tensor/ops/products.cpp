#include <fmt/core.h>
#include <reprise/tensor.hpp>

#include <array>
#include <cmath>
#include <limits>

#include "base/errors.hpp"
#include "ir/types.hpp"
#include "primitives/attention/attention.hpp"
#include "tensor/ops/operands.hpp"
#include "tensor/ops/type_rules.hpp"

namespace reprise {
namespace lazy {
namespace {

using detail::bad_argument;

constexpr i64 kLargestSize = std::numeric_limits<i32>::max();

void require_sizes(std::string_view call, std::initializer_list<i64> sizes) {
  if (std::max(sizes) <= kLargestSize) return;
  throw bad_argument(call, "each size, and the batch as a whole", "under 2^31", std::to_string(std::max(sizes)),
                     ErrorCode::too_large);
}

Shape without_last(const Shape& shape, std::size_t count) {
  return std::span(shape.begin(), shape.size() - std::min(count, shape.size()));
}

Shape followed_by(Shape shape, i64 rows, i64 columns) {
  shape.push_back(rows);
  shape.push_back(columns);
  return shape;
}

/// Broadcast to `shape`, which is not the op's.
Operand operand_with_shape(const Tensor& tensor, const Shape& shape) {
  Operand operand = input_operand(tensor, shape);
  operand.has_own_sizes = true;
  std::ranges::copy(shape, operand.sizes);
  return operand;
}

void submit_product(const Tensor& result, const Shape& batch, const Tensor& left, const Tensor& right) {
  const i64 rows = left.rank() == 1 ? 1 : left.shape()[left.rank() - 2];
  const i64 inner = right.shape()[right.rank() - 2];
  const i64 columns = right.shape()[right.rank() - 1];
  const Shape shape = followed_by(batch, rows, columns);
  const std::array operands{result_operand(result, shape.size()),
                            operand_with_shape(left, followed_by(batch, rows, inner)),
                            operand_with_shape(right, followed_by(batch, inner, columns))};
  submit(result, {OpCode::matmul, array_of(result).type, shape, operands});
}

void check_options(const AttentionOptions& options) {
  if (options.causal_offset && !options.causal) {
    throw bad_argument("attention", "causal_offset", "absent unless `causal` is set",
                       std::to_string(*options.causal_offset));
  }
  // Elsewhere 0 stands for no cap. Here it would make all scores equal.
  if (options.soft_cap && !(std::isfinite(*options.soft_cap) && *options.soft_cap > 0)) {
    throw bad_argument("attention", "soft_cap", "finite and over 0, or absent for no cap",
                       fmt::format("{}", *options.soft_cap));
  }
}

Shape with_four_axes(const Shape& shape) {
  Shape padded{1, 1, 1, 1};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) padded[4 - shape.size() + axis] = shape[axis];
  return padded;
}

}  // namespace
}  // namespace lazy

using namespace lazy;

Tensor matmul(TensorRef a, TensorRef b) {
  const Tensor& left = tensor_of("matmul", a);
  const Tensor& right = tensor_of("matmul", b);
  const auto both = [&] { return to_string(left.shape()) + " and " + to_string(right.shape()); };
  if (left.rank() == 0 || right.rank() == 0) throw bad_argument("matmul", "each operand", "of rank 1 or more", both());
  const i64 inner = left.shape()[left.rank() - 1];
  if (inner != right.shape()[right.rank() == 1 ? 0 : right.rank() - 2]) {
    throw Error(ErrorCode::invalid_argument, "matmul: expected the inner sizes to agree, received " + both(),
                "the inner sizes", "equal", both());
  }
  const ScalarType type =
      type_under("matmul", TypeRule::numbers, common_type("matmul", array_of(left).type, array_of(right).type));
  Shape batch = without_last(left.shape(), 2);
  try {
    if (right.rank() > 2) batch = broadcast_together("matmul", batch, without_last(right.shape(), 2));
  } catch (const Error&) {
    throw bad_argument("matmul", "the shapes", "equal or 1 on each axis before the last two", both());
  }
  const i64 rows = left.rank() == 1 ? 1 : left.shape()[left.rank() - 2];
  const i64 columns = right.rank() == 1 ? 1 : right.shape()[right.rank() - 1];
  Shape result_shape = batch;
  if (left.rank() > 1) result_shape.push_back(rows);
  if (right.rank() > 1) result_shape.push_back(columns);
  if (inner == 0) return zeros(left.stream(), result_shape, type);
  Tensor result = unmade("matmul", left, type, result_shape);
  require_sizes("matmul", {count_of(batch), rows, inner, columns});
  if (settle_if_empty(result)) return result;

  const auto multiply_by = [&](const Tensor& matrix) {
    const i64 all_rows = count_of(batch) * rows;
    // One tall product reads its right side far fewer times than many short ones.
    if (matrix.rank() == 2 && left.rank() > 2 && is_dense(layout_of(left)) && all_rows <= kLargestSize) {
      submit_product(result, {}, left.reshape({all_rows, inner}), matrix);
    } else {
      submit_product(result, batch, left, matrix);
    }
  };
  right.rank() == 1 ? multiply_by(expand_dims(right, 1)) : multiply_by(right);
  release(a);
  release(b);
  return result;
}

Tensor attention(TensorRef query, TensorRef key, TensorRef value, const AttentionOptions& options) {
  constexpr std::string_view kCall = "attention";
  std::array given{take(kCall, query), take(kCall, key), take(kCall, value)};
  check_options(options);
  const auto refusal = [&](const char* expected) {
    return bad_argument(kCall, "query, key and value", expected,
                        fmt::format("{}, {} and {}", to_string(given[0].shape()), to_string(given[1].shape()),
                                    to_string(given[2].shape())));
  };
  const std::size_t rank = given[0].rank();
  if (rank < 2 || rank > 4 || given[1].rank() != rank || given[2].rank() != rank)
    throw refusal("of one rank, from 2 to 4");
  const Shape q = with_four_axes(given[0].shape());
  const Shape k = with_four_axes(given[1].shape());
  const Shape v = with_four_axes(given[2].shape());
  if (k[0] != q[0] || k[3] != q[3] || without_last(k, 1) != without_last(v, 1)) {
    throw refusal("of one batch, where key has the features of query and the heads and positions of value");
  }
  if (k[1] == 0 ? q[1] != 0 : q[1] % k[1] != 0) throw refusal("such that the heads of key divide those of query");
  if (q[3] == 0 || std::max(q[3], v[3]) > primitives::Attention::kMostFeatures) throw refusal("of 1 to 512 features");
  require_sizes(kCall, {q[0], q[1], q[2], k[2]});
  const Shape scores{q[0], q[1], q[2], k[2]};
  if (options.mask.has_value()) {
    require_broadcast(kCall, "mask", options.mask.shape(), scores);
    if (ir::is_integer(options.mask.type())) {
      throw bad_argument(kCall, "mask", "bool or floats", std::string(ir::name_of(options.mask.type())));
    }
  }
  const ScalarType type =
      type_under(kCall, TypeRule::floats,
                 common_type(kCall, given[0].type(), common_type(kCall, given[1].type(), given[2].type())));
  Shape result_shape = given[0].shape();
  result_shape[rank - 1] = v[3];
  if (k[2] == 0) return zeros(given[0].stream(), result_shape, type);
  Tensor result = unmade(kCall, given[0], type, result_shape);
  if (settle_if_empty(result)) return result;

  for (Tensor& each : given) {
    if (each.type() != type) each = cast(std::move(each), type);
  }
  const f64 usual_scale = 1 / std::sqrt(static_cast<f64>(q[3]));
  // The kernel's scale is an `f32`, which would cost `f64` half its digits.
  const bool scales_query = type == ScalarType::f64 && !options.scale;
  if (scales_query) given[0] = std::move(given[0]) * usual_scale;
  std::vector<Operand> operands;
  operands.reserve(8);
  operands.push_back(result_operand(result, 4));
  for (const Tensor& each : given) operands.push_back(operand_with_shape(each, with_four_axes(each.shape())));
  if (options.mask.has_value()) operands.push_back(operand_with_shape(options.mask, scores));
  operands.push_back(scalar_operand(options.scale.value_or(scales_query ? 1 : static_cast<f32>(usual_scale))));
  if (options.causal) operands.push_back(scalar_operand(options.causal_offset.value_or(k[2] - q[2])));
  if (options.soft_cap) operands.push_back(scalar_operand(*options.soft_cap));
  const u8 flags = (options.causal ? kIsCausal : 0) | (options.mask.has_value() ? kHasMask : 0) |
                   (options.soft_cap ? kHasSoftCap : 0);
  submit(result, {OpCode::attention, type, Shape{q[0], q[1], q[2], v[3]}, operands, flags});
  return result;
}

}  // namespace reprise
