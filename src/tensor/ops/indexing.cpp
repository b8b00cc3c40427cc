#include <fmt/core.h>
#include <reprise/tensor.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <utility>

#include "base/errors.hpp"
#include "ir/types.hpp"
#include "tensor/ops/operands.hpp"
#include "tensor/ops/type_rules.hpp"

namespace reprise {
namespace lazy {
namespace {

using detail::bad_argument;

/// What is stored into elements of `type`, broadcast to `shape`.
Operand stored_operand(std::string_view call, const TensorOrScalar& value, ScalarType type, const Shape& shape) {
  if (Insides::tensor(value) == nullptr) return scalar_operand(number_as(call, Insides::scalar(value), type));
  const Tensor& tensor = tensor_of(call, value);
  require_broadcast(call, "the value", tensor.shape(), shape);
  return input_operand(tensor, shape);
}

/// For a view that has elements. Only one that was made of a `StridedBuffer` can share any.
u8 flags_of_target(const Layout& layout) {
  if (layout.form == Layout::Form::whole) return 0;
  std::array<std::pair<i64, i64>, Shape::kMaxRank> axes;
  std::size_t count = 0;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.shape[axis] > 1) axes.at(count++) = {std::abs(layout.strides[axis]), layout.shape[axis]};
  }
  const std::span used(axes.data(), count);
  std::ranges::sort(used);
  u8 flags = 0;
  i64 reach = 1;
  for (const auto& [stride, size] : used) {
    if (stride != reach) flags |= stride > reach ? kMayLeaveGaps : kMayShareElements;
    reach += (size - 1) * stride;
  }
  return flags;
}

void assign_to(const Tensor& target, const TensorOrScalar& value) {
  const Layout& layout = layout_of(target);
  for (std::size_t axis = 0; layout.form != Layout::Form::whole && target.size() != 0 && axis < target.rank(); ++axis) {
    if (layout.strides[axis] == 0 && layout.shape[axis] > 1) {
      throw bad_argument("assign", "the tensor", "a view with each element once", "a broadcast one");
    }
  }
  if (array_of(target).is_read_only)
    throw bad_argument("assign", "the tensor", "writable", "one of a read-only buffer");
  std::array operands{input_operand(target, layout.shape),
                      stored_operand("assign", value, target.type(), layout.shape)};
  operands[0].source = Source::target;
  if (target.size() != 0) {
    submit_write(target,
                 {OpCode::assign, target.type(), layout.shape, operands, flags_of_target(layout), reach_of(layout)});
  }
  release(value);
}

/// A tensor whose every element the caller goes on to assign.
Tensor unwritten(std::string_view call, const Tensor& first, ScalarType type, const Shape& shape) {
  Tensor result = unmade(call, first, type, shape);
  const std::array operands{result_operand(result, shape.size())};
  if (!settle_if_empty(result)) submit(result, {OpCode::empty, type, shape, operands});
  return result;
}

void require_indices(std::string_view call, const Tensor& x, const Tensor& indices, u32 axis, bool has_elements) {
  if (!ir::is_integer(indices.type()))
    throw bad_argument(call, "indices", "integers", std::string(ir::name_of(indices.type())));
  if (has_elements && x.shape()[axis] == 0) {
    throw bad_argument(call, fmt::format("the size of axis {}", axis), "at least 1, as there are indices into it", "0");
  }
}

void require_same_rank(std::string_view call, const Tensor& x, const Tensor& indices) {
  if (indices.rank() == x.rank()) return;
  throw bad_argument(call, "indices", "of as many axes as " + to_string(x.shape()), to_string(indices.shape()));
}

/// `x` over the op's axes, whose strides the caller sets, and then over its own `axis`.
Operand indexed_operand(const Tensor& x, const Layout& strided, u32 axis, const Shape& shape, Source source) {
  Operand operand(source, x.type(), &array_of(x));
  operand.form = strided.form;
  operand.offset = strided.offset;
  operand.rank = static_cast<u8>(shape.size() + 1);
  operand.has_own_sizes = true;
  std::ranges::copy(shape, operand.sizes);
  std::fill_n(operand.strides, shape.size(), 0);
  operand.sizes[shape.size()] = strided.shape[axis];
  operand.strides[shape.size()] = strided.strides[axis];
  return operand;
}

Operand along_axis(const Tensor& x, u32 axis, const Shape& shape, Source source) {
  const Layout strided = with_strides(layout_of(x));
  Operand operand = indexed_operand(x, strided, axis, shape, source);
  for (u32 each = 0; each < shape.size(); ++each) {
    if (each != axis && strided.shape[each] != 1) operand.strides[each] = strided.strides[each];
  }
  return operand;
}

/// Where each position of a padded axis takes its element from.
Tensor padded_positions(const Stream& stream, i64 size, Padding width, PadMode mode) {
  Tensor positions = arange(stream, -width.before, size + width.after, 1, ScalarType::i64);
  if (mode == PadMode::edge || size == 1) return clip(std::move(positions), 0, size - 1);
  if (mode == PadMode::wrap) return std::move(positions) % size;
  return (size - 1) - abs(std::move(positions) % (2 * size - 2) - (size - 1));
}

}  // namespace
}  // namespace lazy

using namespace lazy;

void Tensor::assign(ListOf<Slice> slices, const TensorOrScalar& value) const {
  assign_to(reprise::slice(tensor_of("assign", *this), slices), value);
}

Tensor concat(ListOf<Tensor> parts, i64 axis) {
  if (parts.empty()) throw bad_argument("concat", "parts", "at least one tensor", "none");
  const Tensor& first = tensor_of("concat", parts.front());
  const u32 joined = checked_axis("concat", axis, first.rank());
  Shape shape = first.shape();
  ScalarType type = first.type();
  shape[joined] = 0;
  for (const Tensor& part : parts) {
    Shape others = tensor_of("concat", part).shape();
    if (others.size() == shape.size()) others[joined] = shape[joined];
    if (others != shape) {
      throw bad_argument("concat", "the shapes", fmt::format("equal but on axis {}", joined),
                         to_string(first.shape()) + " and " + to_string(part.shape()));
    }
    shape[joined] += part.shape()[joined];
    checked_count("concat", shape);
    type = common_type("concat", type, part.type());
  }
  Tensor result = unwritten("concat", first, type, shape);
  i64 begin = 0;
  for (const Tensor& part : parts) {
    const i64 end = begin + part.shape()[joined];
    assign_to(result.slice(joined, {begin, end}), part);
    begin = end;
  }
  return result;
}

Tensor pad(TensorRef x, ListOf<Padding> widths, const PadOptions& options) {
  Tensor inner = take("pad", x);
  if (widths.size() > inner.rank()) {
    throw bad_argument("pad", "the number of widths", fmt::format("at most {}", inner.rank()),
                       std::to_string(widths.size()));
  }
  if (options.mode > PadMode::wrap)
    throw bad_argument("pad", "mode", "a PadMode", std::to_string(static_cast<u32>(options.mode)));
  Shape shape = inner.shape();
  std::vector<Slice> middle;
  for (std::size_t axis = 0; axis < widths.size(); ++axis) {
    const auto [before, after] = widths[axis];
    if (std::min(before, after) < 0 || std::max(before, after) > kMaxElements) {
      throw bad_argument("pad", "each width", "from 0 to 2^48", fmt::format("({}, {})", before, after));
    }
    if (options.mode != PadMode::constant && shape[axis] == 0 && before + after > 0) {
      throw bad_argument("pad", fmt::format("the size of axis {}", axis), "at least 1, to have elements to repeat",
                         "0");
    }
    middle.push_back({before, before + shape[axis]});
    shape[axis] += before + after;
  }
  checked_count("pad", shape);
  if (options.mode == PadMode::constant) {
    Tensor result = full(inner.stream(), shape, number_as("pad", options.value, inner.type()), inner.type());
    result.assign(middle, std::move(inner));
    return result;
  }
  for (u32 axis = 0; axis < widths.size(); ++axis) {
    if (shape[axis] == inner.shape()[axis]) continue;
    Tensor positions = padded_positions(inner.stream(), inner.shape()[axis], widths[axis], options.mode);
    inner = gather(std::move(inner), std::move(positions), axis);
  }
  return copy(std::move(inner));
}

Tensor gather(TensorRef x, TensorRef indices, i64 axis) {
  const Tensor source = take("gather", x);
  Tensor chosen = take("gather", indices);
  const u32 indexed = checked_axis("gather", axis, source.rank());
  Shape shape;
  Shape chosen_shape = chosen.shape();
  for (u32 each = 0; each < source.rank(); ++each) {
    if (each > indexed) chosen_shape.push_back(1);
    if (each != indexed) shape.push_back(source.shape()[each]);
    for (std::size_t inner = 0; each == indexed && inner < chosen.rank(); ++inner)
      shape.push_back(chosen.shape()[inner]);
  }
  Tensor result = unmade("gather", source, source.type(), shape);
  require_indices("gather", source, chosen, indexed, result.size() != 0);
  if (settle_if_empty(result)) return result;

  const Layout strided = with_strides(layout_of(source));
  Operand from = indexed_operand(source, strided, indexed, shape, Source::input);
  for (u32 each = 0; each < source.rank(); ++each) {
    if (each != indexed) from.strides[each < indexed ? each : each + chosen.rank() - 1] = strided.strides[each];
  }
  chosen = std::move(chosen).reshape(chosen_shape);
  const std::array operands{result_operand(result, shape.size()), from, input_operand(chosen, shape)};
  submit(result, {OpCode::gather, source.type(), shape, operands});
  return result;
}

Tensor take_along_axis(TensorRef x, TensorRef indices, i64 axis) {
  constexpr std::string_view kCall = "take_along_axis";
  const Tensor source = take(kCall, x);
  const Tensor chosen = take(kCall, indices);
  const u32 indexed = checked_axis(kCall, axis, source.rank());
  require_same_rank(kCall, source, chosen);
  Shape others = source.shape();
  others[indexed] = 1;
  Shape shape;
  try {
    shape = broadcast_together(kCall, others, chosen.shape());
  } catch (const Error&) {
    throw bad_argument(kCall, "the shapes", fmt::format("equal or 1 on each axis but axis {}", indexed),
                       to_string(source.shape()) + " and " + to_string(chosen.shape()));
  }
  Tensor result = unmade(kCall, source, source.type(), shape);
  require_indices(kCall, source, chosen, indexed, result.size() != 0);
  if (settle_if_empty(result)) return result;
  const std::array operands{result_operand(result, shape.size()), along_axis(source, indexed, shape, Source::input),
                            input_operand(chosen, shape)};
  submit(result, {OpCode::gather, source.type(), shape, operands});
  return result;
}

Tensor scatter(TensorRef x, TensorRef indices, const TensorOrScalar& values, i64 axis, ScatterMode mode) {
  Tensor source = take("scatter", x);
  const Tensor chosen = take("scatter", indices);
  const Shape& shape = chosen.shape();
  const ScalarType type = source.type();
  const u32 indexed = checked_axis("scatter", axis, source.rank());
  require_same_rank("scatter", source, chosen);
  require_indices("scatter", source, chosen, indexed, chosen.size() != 0);
  if (mode > ScatterMode::max)
    throw bad_argument("scatter", "mode", "a ScatterMode", std::to_string(static_cast<u32>(mode)));
  std::vector<Slice> reached(shape.size());
  for (u32 each = 0; each < shape.size(); ++each) {
    if (each == indexed || shape[each] == source.shape()[each]) continue;
    if (shape[each] > source.shape()[each]) {
      throw bad_argument("scatter", "indices",
                         fmt::format("no larger than {} but on axis {}", to_string(source.shape()), indexed),
                         to_string(shape));
    }
    reached[each].end = shape[each];
  }
  // Atomics are at least 32 bits wide.
  const ScalarType wide =
      mode == ScatterMode::replace ? type : working_type(type_under("scatter", TypeRule::sums, type));
  const Tensor* given = Insides::tensor(values);
  // Each value would lose its fraction before it was combined, as when weights are added to counts.
  if (mode != ScatterMode::replace && given != nullptr && ir::is_float(tensor_of("scatter", values).type()) &&
      !ir::is_float(type)) {
    throw bad_argument("scatter", "values",
                       fmt::format("integers or bool, to combine with {}; cast one", ir::name_of(type)),
                       std::string(ir::name_of(given->type())));
  }
  const Tensor converted =
      given != nullptr && tensor_of("scatter", values).type() != type ? cast(values, type) : Tensor();
  const Operand stored =
      stored_operand("scatter", converted.has_value() ? TensorOrScalar(converted) : values, type, shape);

  Tensor result = cast(std::move(source), wide);
  if (chosen.size() != 0) {
    const std::array operands{along_axis(result.slice(reached), indexed, shape, Source::target), stored,
                              input_operand(chosen, shape)};
    submit(result, {OpCode::scatter, wide, shape, operands, static_cast<u8>(mode)});
  }
  release(values);
  return wide == type ? result : cast(std::move(result), type);
}

}  // namespace reprise
