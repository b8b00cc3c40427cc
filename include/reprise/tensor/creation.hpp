#pragma once

// Ways to make a tensor. A negative size is `invalid_argument`, and more than the device's largest buffer `too_large`.

#include <reprise/tensor/handle.hpp>

#pragma GCC visibility push(default)

namespace reprise {

/// Uploads elements in row-major order. They may change once this returns.
Tensor tensor(const Stream& stream, ScalarType type, std::span<const std::byte> bytes, const Shape& shape);
template <class Range, detail::Primitive T = detail::ElementOf<Range>>
Tensor tensor(const Stream& stream, const Range& values, const Shape& shape) {
  return tensor(stream, detail::scalar_type_of<T>(), std::as_bytes(std::span(values)), shape);
}
template <detail::Primitive T>
Tensor tensor(const Stream& stream, std::initializer_list<T> values, const Shape& shape) {
  return tensor(stream, std::span(values), shape);
}
/// With one axis.
template <class Range, detail::Primitive T = detail::ElementOf<Range>>
Tensor tensor(const Stream& stream, const Range& values) {
  return tensor(stream, values, Shape(std::span(values).size()));
}
template <detail::Primitive T>
Tensor tensor(const Stream& stream, std::initializer_list<T> values) {
  return tensor(stream, std::span(values));
}

/// Shares the memory of a buffer of numbers or bool, which has as many elements as `shape`. A recording's parameter
/// may have more. Pending ops run before the later commands of `stream`; `flush` it before another stream uses
/// `buffer`.
Tensor tensor(const Stream& stream, const AnyBuffer& buffer, const Shape& shape);
Tensor tensor(const Stream& stream, const AnyBuffer& buffer);

/// 0 everywhere.
Tensor zeros(const Stream& stream, const Shape& shape, ScalarType type = ScalarType::f32);
/// 1 everywhere.
Tensor ones(const Stream& stream, const Shape& shape, ScalarType type = ScalarType::f32);
/// `value` everywhere, converted as a kernel's argument would be. With no `type` it keeps its own.
Tensor full(const Stream& stream, const Shape& shape, const AnyScalar& value, std::optional<ScalarType> type = {});

/// `begin`, `begin + step` and so on, short of `end`. With no `type`, integers give `i32`, or `i64` if a bound needs
/// it, and floats `f32`.
Tensor arange(const Stream& stream, const AnyScalar& begin, const AnyScalar& end, const AnyScalar& step = 1,
              std::optional<ScalarType> type = {});
Tensor arange(const Stream& stream, const AnyScalar& end, std::optional<ScalarType> type = {});

/// Floats of mean 0 and variance 1: element `i` is `normal_at(seed, i)`.
Tensor random_normal(const Stream& stream, const Shape& shape, const Scalar<u64>& seed = u64{0},
                     ScalarType type = ScalarType::f32);
/// Floats in [0, 1), or integers from their whole range: element `i` is `uniform_at(seed, i)`.
Tensor random_uniform(const Stream& stream, const Shape& shape, const Scalar<u64>& seed = u64{0},
                      ScalarType type = ScalarType::f32);

}  // namespace reprise

#pragma GCC visibility pop
