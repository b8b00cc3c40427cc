#include <fmt/core.h>
#include <reprise/tensor.hpp>

#include <array>
#include <bit>
#include <limits>

#include "base/errors.hpp"
#include "ir/types.hpp"
#include "tensor/ops/operands.hpp"
#include "tensor/ops/type_rules.hpp"

namespace reprise {
namespace lazy {
namespace {

using detail::bad_argument;

// The library's sorts and scans count in 32 bits.
constexpr i64 kMostOrdered = std::numeric_limits<i32>::max();

bool has(u32 axes, std::size_t axis) { return (axes >> axis & 1U) != 0; }

u32 checked_axes(std::string_view call, const Axes& axes, std::size_t rank) {
  u32 set = axes.empty() ? (1U << rank) - 1 : 0;
  for (const i64 given : axes) {
    const u32 axis = checked_axis(call, given, rank);
    if (has(set, axis)) throw bad_argument(call, "axes", "all different", to_string(axes));
    set |= 1U << axis;
  }
  return set;
}

i64 count_on(const Shape& shape, u32 axes) {
  i64 count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) count *= has(axes, axis) ? shape[axis] : 1;
  return count;
}

void require_elements(std::string_view call, const Shape& shape, u32 axes) {
  if (count_on(shape, axes) == 0) throw bad_argument(call, "the reduced axes", "ones with elements", to_string(shape));
}

Tensor mean_as(ScalarType result_type, Tensor x, u32 axes, bool keepdims) {
  const ScalarType type = working_type(result_type);
  const i64 count = count_on(x.shape(), axes);
  return map_as(OpCode::divide, type, result_type, reduce_as(OpCode::sum, type, type, std::move(x), axes, keepdims),
                count);
}

Tensor position_of_extreme(std::string_view call, const TensorRef& given, std::optional<i64> axis, bool keepdims,
                           bool is_greatest) {
  Tensor x = take(call, given);
  const Shape shape = x.shape();
  const std::optional<u32> along = axis ? std::optional(checked_axis(call, *axis, shape.size())) : std::nullopt;
  const u32 axes = along ? 1U << *along : checked_axes(call, {}, shape.size());
  require_elements(call, shape, axes);
  const auto with_positions = [&](OpCode code, ScalarType type, const Tensor& first, auto... more) {
    Tensor result = unmade(call, first, type, shape);
    const std::array operands{result_operand(result, shape.size()), input_operand(first, shape),
                              position_operand(shape, along), more...};
    if (!settle_if_empty(result)) submit(result, {code, type, shape, operands});
    return result;
  };
  if (ir::size_bytes(x.type()) <= 4 && std::in_range<u32>(count_on(shape, axes))) {
    // A value and its position fit one word, so one pass finds both.
    Tensor keys = with_positions(is_greatest ? OpCode::greatest_first : OpCode::least_first, ScalarType::u64, x);
    Tensor best = reduce_as(OpCode::max, ScalarType::u64, ScalarType::u64, std::move(keys), axes, keepdims);
    return map_as(OpCode::bitwise_not, ScalarType::u32, ScalarType::i64, std::move(best));
  }
  const Tensor is_best =
      (x == reduce_as(is_greatest ? OpCode::max : OpCode::min, x.type(), x.type(), x, axes, true)) | (x != x);
  Tensor positions = with_positions(OpCode::where, ScalarType::i64, is_best, scalar_operand(kMaxElements));
  return reduce_as(OpCode::min, ScalarType::i64, ScalarType::i64, std::move(positions), axes, keepdims);
}

/// A scan or a sort, which the library does on dense rows.
ValuesAndIndices along_rows(std::string_view call, OpCode code, Tensor x, i64 axis, ScalarType type, u8 flags) {
  const u32 along = checked_axis(call, axis, x.rank());
  if (x.size() > kMostOrdered) {
    throw bad_argument(call, "the tensor", "one of under 2^31 elements", to_string(x.shape()), ErrorCode::too_large);
  }
  Tensor rows = swapaxes(std::move(x), along, -1);
  rows = rows.type() == type ? dense(std::move(rows)) : cast(std::move(rows), type);
  const Shape& shape = rows.shape();
  ValuesAndIndices results{unmade(call, rows, type, shape)};
  std::vector operands{result_operand(results.values, shape.size())};
  if ((flags & kHasIndices) != 0) {
    results.indices = unmade(call, rows, ScalarType::i64, shape);
    settle_if_empty(results.indices);
    operands.push_back(result_operand(results.indices, shape.size()));
  }
  operands.push_back(input_operand(rows, shape));
  if (!settle_if_empty(results.values)) submit(results.values, {code, type, shape, operands, flags});
  for (Tensor* result : {&results.values, &results.indices}) {
    if (result->has_value()) *result = swapaxes(std::move(*result), along, -1);
  }
  return results;
}

ValuesAndIndices sorted(std::string_view call, const TensorRef& x, const TensorSortOptions& options, u8 flags) {
  const ScalarType type = tensor_of(call, x).type();
  return along_rows(call, OpCode::sort, take(call, x), options.axis, type,
                    flags | (options.descending ? kDescending : 0));
}

}  // namespace

Tensor reduce_as(OpCode code, ScalarType type, ScalarType result_type, const TensorRef& x, u32 axes, bool keepdims) {
  const std::string_view call = row_of(code).name;
  const Tensor& given = tensor_of(call, x);
  Shape shape;
  Axes order;
  for (u32 axis = 0; axis < given.rank(); ++axis) {
    if (!has(axes, axis)) order.push_back(axis);
    if (!has(axes, axis) || keepdims) shape.push_back(has(axes, axis) ? 1 : given.shape()[axis]);
  }
  if (given.size() == 0) {
    const bool starts_at_one = code == OpCode::prod || code == OpCode::all;
    return full(given.stream(), shape, starts_at_one ? 1 : 0, result_type);
  }
  const std::size_t kept = order.size();
  Tensor result = unmade(call, given, result_type, shape);
  const auto reduce_last_axes = [&](const Tensor& input) {
    const std::array operands{result_operand(result, kept), input_operand(input, input.shape())};
    submit(result, {code, type, input.shape(), operands, static_cast<u8>(input.rank() - kept)});
  };
  if (axes == 0 || std::countr_zero(axes) == static_cast<int>(kept)) {
    reduce_last_axes(given);
  } else {
    for (u32 axis = 0; axis < given.rank(); ++axis) {
      if (has(axes, axis)) order.push_back(axis);
    }
    reduce_last_axes(transpose(given, order));
  }
  release(x);
  return result;
}

}  // namespace lazy

using namespace lazy;

Tensor detail::tensors::reduce(OpCode op, const TensorRef& x, const Axes& axes, const ReductionOptions& options) {
  const OpRow& row = row_of(op);
  const Tensor& tensor = tensor_of(row.name, x);
  const u32 set = checked_axes(row.name, axes, tensor.rank());
  if (op == OpCode::min || op == OpCode::max) require_elements(row.name, tensor.shape(), set);
  const ScalarType type = type_under(row.name, row.types, tensor.type());
  return reduce_as(op, working_type(type), type, x, set, options.keepdims);
}

Tensor mean(TensorRef x, const Axes& axes, const ReductionOptions& options) {
  const Tensor& tensor = tensor_of("mean", x);
  const u32 set = checked_axes("mean", axes, tensor.rank());
  const ScalarType type = type_under("mean", TypeRule::floats, tensor.type());
  return mean_as(type, take("mean", x), set, options.keepdims);
}

Tensor var(TensorRef x, const Axes& axes, const ReductionOptions& options) {
  const Tensor values = take("var", x);
  const u32 set = checked_axes("var", axes, values.rank());
  const ScalarType result_type = type_under("var", TypeRule::floats, values.type());
  const ScalarType type = working_type(result_type);
  Tensor squares = square(map_as(OpCode::subtract, type, type, values, mean_as(type, values, set, true)));
  return mean_as(result_type, std::move(squares), set, options.keepdims);
}

Tensor argmax(TensorRef x, std::optional<i64> axis, const ReductionOptions& options) {
  return position_of_extreme("argmax", x, axis, options.keepdims, true);
}

Tensor argmin(TensorRef x, std::optional<i64> axis, const ReductionOptions& options) {
  return position_of_extreme("argmin", x, axis, options.keepdims, false);
}

Tensor cumsum(TensorRef x, i64 axis) {
  const ScalarType type = type_under("cumsum", TypeRule::sums, tensor_of("cumsum", x).type());
  return along_rows("cumsum", OpCode::cumsum, take("cumsum", x), axis, type, 0).values;
}

Tensor sort(TensorRef x, const TensorSortOptions& options) { return sorted("sort", x, options, 0).values; }

Tensor argsort(TensorRef x, const TensorSortOptions& options) {
  return sorted("argsort", x, options, kHasIndices).indices;
}

ValuesAndIndices top_k(TensorRef x, i64 k, const TopKOptions& options) {
  const Shape& shape = tensor_of("top_k", x).shape();
  if (const i64 size = shape[checked_axis("top_k", options.axis, shape.size())]; k < 0 || k > size) {
    throw bad_argument("top_k", "k", fmt::format("from 0 to {}", size), std::to_string(k));
  }
  auto [values, indices] = sorted("top_k", x, {options.axis, options.descending}, kHasIndices);
  // Copies, so that all the rest is a temporary.
  return {copy(std::move(values).slice(options.axis, {0, k})), copy(std::move(indices).slice(options.axis, {0, k}))};
}

}  // namespace reprise
