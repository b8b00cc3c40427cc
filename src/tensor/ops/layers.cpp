// Softmax and the norms are written in smaller ops, as a user would write them. The fuser makes one kernel of each.

#include <fmt/core.h>
#include <reprise/tensor.hpp>

#include <array>
#include <cmath>

#include "base/errors.hpp"
#include "tensor/ops/operands.hpp"
#include "tensor/ops/type_rules.hpp"

namespace reprise {
namespace lazy {
namespace {

using detail::bad_argument;

/// Ops that compute in one type, and round only where they are told to.
struct Working {
  explicit Working(ScalarType result) : result_type(result), type(working_type(result)) {}

  Tensor operator()(OpCode code, const TensorOrScalar& a, const TensorOrScalar& b, bool is_last = false) const {
    return map_as(code, type, is_last ? result_type : type, a, b);
  }
  [[nodiscard]] Tensor reduce(OpCode code, const TensorRef& x, u32 axes) const {
    return reduce_as(code, type, type, x, axes, true);
  }

  ScalarType result_type;
  ScalarType type;
};

Tensor softmax_of(std::string_view call, const TensorRef& given, i64 axis, bool is_logarithm) {
  const Tensor x = take(call, given);
  const u32 axes = 1U << checked_axis(call, axis, x.rank());
  const Working work(type_under(call, TypeRule::floats, x.type()));
  Tensor shifted = work(OpCode::subtract, x, work.reduce(OpCode::max, x, axes));
  Tensor powers = exp(shifted);
  Tensor total = work.reduce(OpCode::sum, powers, axes);
  if (is_logarithm) return work(OpCode::subtract, std::move(shifted), log(std::move(total)), true);
  return work(OpCode::multiply, std::move(powers), reciprocal(std::move(total)), true);
}

Tensor norm_of(std::string_view call, const TensorRef& given, const Tensor& weight, const Tensor& bias,
               const NormOptions& options, bool is_centred) {
  Tensor x = take(call, given);
  if (std::isnan(options.epsilon) || options.epsilon < 0) {
    throw bad_argument(call, "epsilon", "at least 0", fmt::format("{}", options.epsilon));
  }
  const u32 first = checked_axis(call, options.axis, x.rank());
  const u32 axes = ((1U << x.rank()) - 1) >> first << first;
  i64 count = 1;
  for (std::size_t axis = first; axis < x.rank(); ++axis) count *= x.shape()[axis];
  ScalarType type = type_under(call, TypeRule::floats, x.type());
  for (const Tensor* factor : {&weight, &bias}) {
    if (!factor->has_value()) continue;
    require_broadcast(call, factor == &weight ? "weight" : "bias", factor->shape(), x.shape());
    type = common_type(call, type, factor->type());
  }
  const Working work(type);
  if (is_centred) x = work(OpCode::subtract, x, work.reduce(OpCode::sum, x, axes) / count);
  Tensor scale =
      map_as(OpCode::inverse_deviation, work.type, work.type,
             work.reduce(OpCode::sum, map_as(OpCode::square, work.type, work.type, x), axes), count, options.epsilon);
  const ScalarType scaled_type = bias.has_value() ? work.type : type;
  Tensor scaled = weight.has_value()
                      ? map_as(OpCode::scale, work.type, scaled_type, std::move(x), std::move(scale), weight)
                      : map_as(OpCode::multiply, work.type, scaled_type, std::move(x), std::move(scale));
  if (bias.has_value()) return work(OpCode::add, std::move(scaled), bias, true);
  return scaled;
}

/// `shape` with its last axis replaced by two.
Shape with_last_split(const Shape& shape, i64 outer, i64 inner) {
  Shape split = shape;
  split[split.size() - 1] = outer;
  split.push_back(inner);
  return split;
}

}  // namespace
}  // namespace lazy

using namespace lazy;

Tensor softmax(TensorRef x, i64 axis) { return softmax_of("softmax", x, axis, false); }
Tensor log_softmax(TensorRef x, i64 axis) { return softmax_of("log_softmax", x, axis, true); }

Tensor layer_norm(TensorRef x, const Tensor& weight, const Tensor& bias, const NormOptions& options) {
  return norm_of("layer_norm", x, weight, bias, options, true);
}

Tensor rms_norm(TensorRef x, const Tensor& weight, const NormOptions& options) {
  return norm_of("rms_norm", x, weight, {}, options, false);
}

Tensor rotary_embedding(TensorRef x, TensorRef cos, TensorRef sin, const RotaryOptions& options) {
  constexpr std::string_view kCall = "rotary_embedding";
  Tensor features = take(kCall, x);
  std::array angles{take(kCall, cos), take(kCall, sin)};
  const Shape shape = features.shape();
  const i64 width = shape[checked_axis(kCall, -1, shape.size())];
  const i64 pairs = angles[0].shape()[checked_axis(kCall, -1, angles[0].rank())];
  if (2 * pairs > width || angles[1].shape() != angles[0].shape()) {
    throw bad_argument(kCall, "cos and sin", fmt::format("of one shape, with at most {} on the last axis", width / 2),
                       to_string(angles[0].shape()) + " and " + to_string(angles[1].shape()));
  }
  Shape turned_shape = shape;
  turned_shape[shape.size() - 1] = pairs;
  require_broadcast(kCall, "cos", angles[0].shape(), turned_shape);
  turned_shape[shape.size() - 1] = 2 * pairs;
  const ScalarType type = type_under(kCall, TypeRule::floats, features.type());
  const Tensor kept = 2 * pairs < width ? features.slice(-1, {2 * pairs}) : Tensor();
  if (kept.has_value()) features = std::move(features).slice(-1, {0, 2 * pairs});

  // With the two of a pair on an axis of their own, each one's partner is that axis reversed.
  const auto paired = [&](const Shape& whole, i64 sides) {
    return options.interleaved ? with_last_split(whole, pairs, sides) : with_last_split(whole, sides, pairs);
  };
  const Shape points = paired(shape, 2);
  const auto side = static_cast<u32>(points.size() - (options.interleaved ? 1 : 2));
  features = std::move(features).reshape(points);
  const Shape angle_shape = paired(angles[0].shape(), 1);
  for (Tensor& angle : angles) angle = std::move(angle).reshape(angle_shape);
  Tensor turned = unmade(kCall, features, type, turned_shape);
  if (!settle_if_empty(turned)) {
    const std::array operands{result_operand(turned, points.size()),
                              input_operand(features, points),
                              input_operand(features.slice(side, {.step = -1}), points),
                              input_operand(angles[0], points),
                              input_operand(angles[1], points),
                              position_operand(points, side)};
    submit(turned, {OpCode::rotate, working_type(type), points, operands});
  }
  return kept.has_value() ? concat({std::move(turned), kept}, -1) : turned;
}

}  // namespace reprise
