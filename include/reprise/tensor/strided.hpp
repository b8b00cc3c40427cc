#pragma once

// Tensors as other libraries describe arrays, for sharing memory with them: any view, with no copy.

#include <reprise/tensor/handle.hpp>

#pragma GCC visibility push(default)

namespace reprise {

/// The element at `(i, j...)` is number `offset + i * strides[0] + j * strides[1]...` of `buffer`.
struct StridedBuffer {
  AnyBuffer buffer;
  Shape shape;
  /// In elements, and of any sign.
  Shape strides;
  i64 offset = 0;
};

/// Runs pending ops without waiting, and gives the tensor's own memory, from its lowest element to its highest.
StridedBuffer strided_buffer(const Tensor& x);

/// Shares the memory, as `tensor` of a buffer does. Throws `invalid_argument` if an element lies outside it. An
/// `assign` to elements that share their place leaves an unspecified one of their values there.
Tensor tensor(const Stream& stream, const StridedBuffer& elements);

}  // namespace reprise

#pragma GCC visibility pop
