#include <fmt/core.h>
#include <reprise/tensor/creation.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/errors.hpp"
#include "ir/types.hpp"
#include "tensor/ops/operands.hpp"
#include "tensor/ops/type_rules.hpp"

namespace reprise {
namespace lazy {
namespace {

using detail::bad_argument;

Tensor fresh(std::string_view call, const Stream& stream, ScalarType type, const Shape& shape) {
  require_tensor_type(call, type);
  Tensor result = unmade(call, stream, type, shape);
  const DeviceInfo& info = stream.device().info();
  if (result.size() * ir::size_bytes(type) > info.max_buffer_bytes) {
    throw bad_argument(
        call, "the shape",
        fmt::format("one of at most {} bytes, the largest buffer of {}", info.max_buffer_bytes, info.name),
        fmt::format("{} of {}", to_string(shape), ir::name_of(type)), ErrorCode::too_large);
  }
  return result;
}

Tensor filled(std::string_view call, const Stream& stream, const Shape& shape, const AnyScalar& value,
              ScalarType type) {
  Tensor result = fresh(call, stream, type, shape);
  const std::array operands{result_operand(result, shape.size()), scalar_operand(number_as(call, value, type))};
  if (!settle_if_empty(result)) submit(result, {OpCode::copy, type, shape, operands});
  return result;
}

Tensor random(std::string_view call, OpCode code, const Stream& stream, const Shape& shape, const Scalar<u64>& seed,
              ScalarType type) {
  Tensor result = fresh(call, stream, type, shape);
  if (code == OpCode::normal ? !ir::is_float(type) : type == ScalarType::boolean) {
    throw bad_argument(call, "the type", code == OpCode::normal ? "a float" : "a number",
                       std::string(ir::name_of(type)));
  }
  const std::array operands{result_operand(result, shape.size()), scalar_operand(seed), position_operand(shape)};
  if (!settle_if_empty(result)) submit(result, {code, type, shape, operands});
  return result;
}

Error too_long() {
  return bad_argument("arange", "the range", "finite, and at most 2^48 long", "a longer one", ErrorCode::too_large);
}

template <class T>
struct Range {
  T begin;
  T end;
  T step;
};

template <class T>
Range<T> range_of(const AnyScalar& begin, const AnyScalar& end, const AnyScalar& step) {
  const auto as = [](const AnyScalar& bound) {
    return number_as("arange", bound, detail::scalar_type_of<T>()).template value<T>();
  };
  return {as(begin), as(end), as(step)};
}

i64 length_of(const Range<f64>& range) {
  const f64 count = std::ceil((range.end - range.begin) / range.step);
  if (!(count <= static_cast<f64>(kMaxElements))) throw too_long();
  return static_cast<i64>(std::max(count, 0.0));
}

i64 length_of(const Range<i64>& range) {
  const auto by = static_cast<u64>(range.step);
  const auto [low, high] = range.step > 0 ? std::pair(range.begin, range.end) : std::pair(range.end, range.begin);
  const u64 count =
      low >= high ? 0 : (static_cast<u64>(high) - static_cast<u64>(low) - 1) / (range.step > 0 ? by : 0 - by) + 1;
  if (count > static_cast<u64>(kMaxElements)) throw too_long();
  return static_cast<i64>(count);
}

/// The same elements, counted in integers: a float would lose the low digits of large ones.
Range<i64> as_integers(const Range<f64>& range, ScalarType type) {
  const auto whole = [&](const char* name, f64 bound) {
    if (bound == std::trunc(bound) && std::abs(bound) < 0x1p63) return static_cast<i64>(bound);
    throw bad_argument("arange", name, fmt::format("a whole number under 2^63, for the type {}", ir::name_of(type)),
                       fmt::format("{}", bound));
  };
  return {whole("begin", range.begin), whole("end", range.step > 0 ? std::ceil(range.end) : std::floor(range.end)),
          whole("step", range.step)};
}

void require_fit(const Range<i64>& range, ScalarType type) {
  const i64 count = length_of(range);
  if (count == 0 || ir::is_float(type)) return;
  const auto last =
      static_cast<i64>(static_cast<u64>(range.begin) + static_cast<u64>(count - 1) * static_cast<u64>(range.step));
  try {
    for (const i64 element : {range.begin, last}) static_cast<void>(AnyScalar(element).to(ir::element_type(type)));
  } catch (const Error& error) {
    throw bad_argument("arange", "each element", error.expected(), error.received());
  }
}

template <class T>
Tensor ramp(const Stream& stream, const Range<T>& range, ScalarType counted_in, ScalarType type) {
  const Shape shape(length_of(range));
  Tensor result = fresh("arange", stream, type, shape);
  const std::array operands{result_operand(result, 1), scalar_operand(number_as("arange", range.begin, counted_in)),
                            scalar_operand(number_as("arange", range.step, counted_in)), position_operand(shape)};
  if (!settle_if_empty(result)) submit(result, {OpCode::ramp, counted_in, shape, operands});
  return result;
}

}  // namespace
}  // namespace lazy

Tensor tensor(const Stream& stream, ScalarType type, std::span<const std::byte> bytes, const Shape& shape) {
  Tensor result = lazy::fresh("tensor", stream, type, shape);
  if (const u64 element_bytes = ir::size_bytes(type); bytes.size() != result.size() * element_bytes) {
    throw detail::bad_argument(
        "tensor", "values", fmt::format("{} elements, for the shape {}", result.size(), to_string(shape)),
        bytes.size() % element_bytes == 0 ? fmt::format("{} elements", bytes.size() / element_bytes)
                                          : fmt::format("{} bytes", bytes.size()));
  }
  lazy::Array& array = lazy::array_of(result);
  array.buffer = array.stream.upload(ir::element_type(type), bytes);
  return result;
}

Tensor tensor(const Stream& stream, const AnyBuffer& buffer, const Shape& shape) {
  using detail::bad_argument;
  if (!buffer) throw bad_argument("tensor", "buffer", "a buffer", "an empty handle");
  if (buffer.type().scalar == ScalarType::structure || buffer.type().lanes != 1) {
    throw bad_argument("tensor", "buffer", "one of numbers or bool", "one of " + to_string(buffer.type()));
  }
  if (buffer.device() != stream.device()) {
    throw bad_argument("tensor", "buffer", "one on " + stream.device().info().name,
                       "one on " + buffer.device().info().name);
  }
  Tensor result = lazy::unmade("tensor", stream, buffer.type().scalar, shape);
  if (buffer.extent().is_known() && buffer.size() != result.size()) {
    throw bad_argument("tensor", "buffer",
                       fmt::format("{} elements long, for the shape {}", result.size(), to_string(shape)),
                       std::to_string(buffer.size()));
  }
  lazy::Array& array = lazy::array_of(result);
  array.buffer = buffer.slice(0, result.size());
  array.is_borrowed = array.is_exposed = true;
  array.is_read_only = buffer.is_read_only();
  return result;
}

Tensor tensor(const Stream& stream, const AnyBuffer& buffer) { return tensor(stream, buffer, Shape(buffer.size())); }

Tensor zeros(const Stream& stream, const Shape& shape, ScalarType type) {
  return lazy::filled("zeros", stream, shape, 0, type);
}

Tensor ones(const Stream& stream, const Shape& shape, ScalarType type) {
  return lazy::filled("ones", stream, shape, 1, type);
}

Tensor full(const Stream& stream, const Shape& shape, const AnyScalar& value, std::optional<ScalarType> type) {
  return lazy::filled("full", stream, shape, value, type.value_or(value.type().scalar));
}

Tensor arange(const Stream& stream, const AnyScalar& begin, const AnyScalar& end, const AnyScalar& step,
              std::optional<ScalarType> type) {
  using namespace lazy;
  if (type) require_tensor_type("arange", type_under("arange", TypeRule::numbers, *type));
  const Range<f64> real = range_of<f64>(begin, end, step);
  if (real.step == 0 || !std::isfinite(real.step)) {
    throw bad_argument("arange", "step", "finite and other than 0", fmt::format("{}", real.step));
  }
  if (std::isnan(real.begin) || std::isnan(real.end)) throw bad_argument("arange", "each bound", "a number", "NaN");
  const bool has_floats =
      ir::is_float(begin.type().scalar) || ir::is_float(end.type().scalar) || ir::is_float(step.type().scalar);
  if (has_floats && (!type || ir::is_float(*type))) {
    return ramp(stream, real, type == ScalarType::f64 ? ScalarType::f64 : ScalarType::f32,
                type.value_or(ScalarType::f32));
  }
  // Integers are counted exactly, whatever they are then cast to.
  const Range<i64> range = has_floats && type ? as_integers(real, *type) : range_of<i64>(begin, end, step);
  const bool is_narrow = std::in_range<i32>(range.begin) && std::in_range<i32>(range.end);
  const ScalarType result_type = type.value_or(is_narrow ? ScalarType::i32 : ScalarType::i64);
  require_fit(range, result_type);
  return ramp(stream, range, ScalarType::i64, result_type);
}

Tensor arange(const Stream& stream, const AnyScalar& end, std::optional<ScalarType> type) {
  return arange(stream, 0, end, 1, type);
}

Tensor random_normal(const Stream& stream, const Shape& shape, const Scalar<u64>& seed, ScalarType type) {
  return lazy::random("random_normal", lazy::OpCode::normal, stream, shape, seed, type);
}

Tensor random_uniform(const Stream& stream, const Shape& shape, const Scalar<u64>& seed, ScalarType type) {
  return lazy::random("random_uniform", lazy::OpCode::uniform, stream, shape, seed, type);
}

}  // namespace reprise
