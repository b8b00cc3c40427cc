#pragma once

// Matrix products on buffers. A product queues ordinary commands, so it also works inside a recording or a loop.

#include <reprise/stream.hpp>

#pragma GCC visibility push(default)

namespace reprise {

/// `out = a * b`, where `a` is `rows` by `inner` and `b` is `inner` by `columns`. Matrices are dense and row-major, and
/// those of a batch follow one another. Each size is 0 to 2^31 - 1.
struct MatmulShape {
  Count rows;
  Count columns;
  Count inner;
  Count batches = 1;
  /// `a` is stored as `inner` by `rows`.
  bool a_is_transposed = false;
  /// `b` is stored as `columns` by `inner`, as the weights of a linear layer usually are.
  bool b_is_transposed = false;
  /// One matrix serves every batch.
  bool a_is_shared = false;
  bool b_is_shared = false;
  /// The kernel is chosen as if each size that only a replay knows were this. Any size is computed rightly.
  u32 typical_size = 1024;
};

namespace detail {
void matmul(const Stream& stream, const AnyBuffer& a, const AnyBuffer& b, const AnyBuffer& out,
            const MatmulShape& shape);
}

/// Multiplies matrices of any number type. Integers wrap, and 16-bit floats accumulate in `f32`. `out` overlaps neither
/// operand. Throws `invalid_argument`, now or at replay, for a buffer that is too short.
template <class A, class B, detail::Number T>
  requires std::is_same_v<std::remove_const_t<A>, T> && std::is_same_v<std::remove_const_t<B>, T>
void matmul(const Stream& stream, const Buffer<A>& a, const Buffer<B>& b, const Buffer<T>& out,
            const MatmulShape& shape) {
  detail::matmul(stream, a, b, out, shape);
}

/// `matmul` with the types checked at run time.
template <std::same_as<AnyBuffer> Untyped>
void matmul(const Stream& stream, const Untyped& a, const Untyped& b, const Untyped& out, const MatmulShape& shape) {
  detail::matmul(stream, a, b, out, shape);
}

/// Times the kernels that could compute products of about this shape, and keeps the fastest on disk for later calls of
/// `matmul`. It takes a few seconds, or none if the winner is known or the product is small. Call it outside `record`.
/// Throws `kernel_fault` if two kernels disagree.
void tune_matmul(const Device& device, ElementType type, const MatmulShape& shape);

}  // namespace reprise

#pragma GCC visibility pop
