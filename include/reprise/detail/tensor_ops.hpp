#pragma once

// What the tensor headers' inline code needs of the library.

#include <reprise/tensor/shape.hpp>

#pragma GCC visibility push(default)

namespace reprise {

struct ReductionOptions;
class Tensor;
class TensorOrScalar;
class TensorRef;

namespace detail::tensors {

enum class OpCode : u8 {
#define REPRISE_OP(name, ...) name,
#include <reprise/tensor/op_table.inc>
};

Tensor map(OpCode op, const TensorRef& x);
Tensor map(OpCode op, const TensorOrScalar& a, const TensorOrScalar& b);
Tensor map(OpCode op, const TensorOrScalar& a, const TensorOrScalar& b, const TensorOrScalar& c);
Tensor reduce(OpCode op, const TensorRef& x, const Axes& axes, const ReductionOptions& options);

/// Where a tensor's elements lie in the array that it views.
struct Layout {
  enum class Form : u8 {
    whole,    ///< All of the array, in order. It has no use for `strides` and `offset`.
    strided,  ///< All of the array, transposed or broadcast.
    sliced,
  };
  Shape shape;
  i64 strides[Shape::kMaxRank]{};
  i64 offset = 0;
  Form form = Form::whole;
};

}  // namespace detail::tensors

}  // namespace reprise

#pragma GCC visibility pop
