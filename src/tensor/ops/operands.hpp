#pragma once

// What the public functions share: from tensors to the operands of an op, and from an op to its stream.

#include "tensor/segments/op.hpp"

namespace reprise::lazy {

[[noreturn]] void refuse_operand(std::string_view call, const TensorRef& given);

/// Throws `invalid_argument` if it is no tensor.
inline const Tensor& tensor_of(std::string_view call, const TensorRef& given) {
  const Tensor* tensor = Insides::tensor(given);
  if (tensor == nullptr || !tensor->has_value()) refuse_operand(call, given);
  return *tensor;
}
/// The same, moved if the caller has given it up. A function of several ops passes it on, so that it goes at its last.
Tensor take(std::string_view call, const TensorRef& given);
/// Empties the tensor if the caller has given it up.
inline void release(const TensorRef& given) {
  if (Tensor* expiring = Insides::expiring(given)) Insides::array(*expiring).reset();
}

/// The stream that this thread is recording if there is one, and otherwise `wanted`.
Stream stream_for(std::string_view call, const Stream& wanted);

/// A new tensor with no memory, for an op on `stream_for(wanted)` to make.
Tensor unmade(std::string_view call, const Stream& wanted, ScalarType type, const Shape& shape);
/// The same, on the stream of `first`.
Tensor unmade(std::string_view call, const Tensor& first, ScalarType type, const Shape& shape);
/// Gives a result that has no elements its memory, and says so: it needs no op.
bool settle_if_empty(const Tensor& result);

/// With the op's first `rank` sizes.
Operand result_operand(const Tensor& result, std::size_t rank);
/// Broadcast to `shape`, which is the op's.
Operand input_operand(const Tensor& tensor, const Shape& shape);
/// With its own sizes.
Operand shaped_operand(const Tensor& tensor, Source source = Source::input);
Operand scalar_operand(AnyScalar scalar);
/// The coordinate on `axis` or, with none, the position in row-major order.
Operand position_operand(const Shape& shape, std::optional<u32> axis = {});

/// Adds `op` to the segment of the stream that `result` has.
void submit(const Tensor& result, const Op& op);
/// Adds an op that writes `target` in place.
void submit_write(const Tensor& target, const Op& op);

/// One elementwise op that computes in `type`, whatever its row's rule says.
Tensor map_as(OpCode code, ScalarType type, ScalarType result_type, const TensorOrScalar& a);
Tensor map_as(OpCode code, ScalarType type, ScalarType result_type, const TensorOrScalar& a, const TensorOrScalar& b);
Tensor map_as(OpCode code, ScalarType type, ScalarType result_type, const TensorOrScalar& a, const TensorOrScalar& b,
              const TensorOrScalar& c);
/// The same for a reduction, whose `axes` are a set with a bit for each.
Tensor reduce_as(OpCode code, ScalarType type, ScalarType result_type, const TensorRef& x, u32 axes, bool keepdims);

/// `x` itself if its elements follow each other, and otherwise a copy.
Tensor dense(Tensor x);
/// A view of the array of `x`, which is a tensor.
Tensor view(const TensorRef& x, const Layout& layout);

}  // namespace reprise::lazy
