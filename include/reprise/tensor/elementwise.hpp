#pragma once

// A function for each elementwise row of op_table.inc, which describes them. Operands are broadcast together.

#include <reprise/tensor/handle.hpp>

#pragma GCC visibility push(default)

namespace reprise {

#define REPRISE_UNARY(name, ...) \
  inline Tensor name(TensorRef a) { return detail::tensors::map(detail::tensors::OpCode::name, a); }
#define REPRISE_BINARY(name, ...)                                        \
  inline Tensor name(const TensorOrScalar& a, const TensorOrScalar& b) { \
    return detail::tensors::map(detail::tensors::OpCode::name, a, b);    \
  }
#define REPRISE_TERNARY(name, ...)                                                                \
  inline Tensor name(const TensorOrScalar& a, const TensorOrScalar& b, const TensorOrScalar& c) { \
    return detail::tensors::map(detail::tensors::OpCode::name, a, b, c);                          \
  }
#include <reprise/tensor/op_table.inc>

/// New elements of another type. Integers wrap; a float saturates to an integer, and NaN gives 0.
Tensor cast(TensorRef x, ScalarType type);
template <detail::Primitive T>
Tensor cast(TensorRef x) {
  return cast(x, detail::scalar_type_of<T>());
}

/// New elements, which a later `assign` to `x` leaves as they are.
Tensor copy(TensorRef x);
/// A copy whose ops run on `stream`. One for another device goes through the host, and waits.
Tensor copy(TensorRef x, const Stream& stream);

}  // namespace reprise

#pragma GCC visibility pop
