#pragma once

// Views, which share a tensor's elements and cost no op, and the ops that move elements about.

#include <reprise/tensor/handle.hpp>

#pragma GCC visibility push(default)

namespace reprise {

/// The same elements in the same order. One size may be -1, for what is left. As in NumPy, it is a view if strides can
/// express it, and otherwise a copy.
Tensor reshape(TensorRef x, const Shape& shape);
/// A view whose axis `i` is `axes[i]` of `x`. With no axes, they are reversed.
Tensor transpose(TensorRef x, const Axes& axes = {});
/// A view with two axes exchanged.
Tensor swapaxes(TensorRef x, i64 first, i64 second);
/// A view with a slice of each of the first axes, and all of the rest.
Tensor slice(TensorRef x, ListOf<Slice> slices);
Tensor slice(TensorRef x, i64 axis, const Slice& range);
/// A view that repeats the axes of size 1, and new first axes.
Tensor broadcast_to(TensorRef x, const Shape& shape);
/// A view with a new axis of size 1, at `axis` of the result.
Tensor expand_dims(TensorRef x, i64 axis);
/// A view without `axis`, which has size 1.
Tensor squeeze(TensorRef x, i64 axis);

/// Joins one or more tensors whose other axes agree.
Tensor concat(ListOf<Tensor> parts, i64 axis = 0);

/// How many elements `pad` adds at each end of an axis.
struct Padding {
  i64 before = 0;
  i64 after = 0;
};

/// What lies beyond an axis: a number, its nearest element, its mirror image about that element, or its other end.
enum class PadMode : u8 { constant, edge, reflect, wrap };

/// The options of `pad`. `value` is for `constant`.
struct PadOptions {
  PadMode mode = PadMode::constant;
  AnyScalar value = 0;
};

/// Widens the first axes, each by its entry of `widths`.
Tensor pad(TensorRef x, ListOf<Padding> widths, const PadOptions& options = {});

// Below, a negative index counts from the end, and one out of range is a `kernel_fault` that touches no memory.

/// NumPy's `take`: `axis` is replaced by the axes of the integer `indices`.
Tensor gather(TensorRef x, TensorRef indices, i64 axis = 0);
/// For each element of `indices`, which has the rank of `x`, the element at that position on `axis`. The other axes
/// are broadcast together.
Tensor take_along_axis(TensorRef x, TensorRef indices, i64 axis);

/// What `scatter` does with the element that is there. Equal indices take effect in an unspecified order.
enum class ScatterMode : u8 { replace, add, multiply, min, max };

/// A copy of `x` with `values` put where `take_along_axis` would take them. `values` is broadcast to `indices`, which
/// on the other axes is no larger than `x`.
Tensor scatter(TensorRef x, TensorRef indices, const TensorOrScalar& values, i64 axis = 0,
               ScatterMode mode = ScatterMode::replace);

}  // namespace reprise

#pragma GCC visibility pop
