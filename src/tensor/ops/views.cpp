#include <fmt/core.h>
#include <reprise/tensor/elementwise.hpp>
#include <reprise/tensor/indexing.hpp>

#include <algorithm>

#include "base/errors.hpp"
#include "tensor/ops/operands.hpp"

namespace reprise {
namespace lazy {
namespace {

using detail::bad_argument;

Shape resolved(const Shape& from, const Shape& wanted) {
  Shape shape = wanted;
  const auto open = static_cast<std::size_t>(std::ranges::find(shape, -1) - shape.begin());
  if (open < shape.size()) shape[open] = 1;
  if (std::ranges::any_of(shape, [](i64 size) { return size < 0; })) {
    throw bad_argument("reshape", "the shape", "free of negative sizes, but for one -1", to_string(wanted));
  }
  if (open < shape.size() && std::ranges::count(shape, 0) != 0) {
    throw bad_argument("reshape", "the shape", "free of 0 where it has a -1, which could then be any size",
                       to_string(wanted));
  }
  const i64 count = count_of(from);
  i64 known = 0;
  try {
    known = checked_count("reshape", shape);
  } catch (const Error& error) {
    throw bad_argument("reshape", "the shape", error.expected(), to_string(wanted), error.code());
  }
  if (open < shape.size() && count % known == 0) {
    shape[open] = count / known;
  } else if (open < shape.size() || known != count) {
    throw bad_argument("reshape", "the shape", fmt::format("one of {} elements, as {} has", count, to_string(from)),
                       to_string(wanted));
  }
  return shape;
}

/// Each new axis must lie within old axes that follow each other in memory.
std::optional<Layout> reshaped(const Layout& from, const Shape& shape) {
  Layout to{.shape = shape, .offset = from.offset, .form = from.form};
  std::size_t old_axis = from.shape.size();
  // What is left of the run of old axes that the new ones are being cut from.
  i64 left = 1;
  i64 stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    while (left % shape[axis] != 0) {
      --old_axis;
      if (from.shape[old_axis] == 1) continue;
      if (left == 1) stride = from.strides[old_axis];
      if (from.strides[old_axis] != stride * left) return std::nullopt;
      left *= from.shape[old_axis];
    }
    to.strides[axis] = stride;
    stride *= shape[axis];
    left /= shape[axis];
  }
  return to;
}

void slice_axis(Layout& layout, std::size_t axis, const Slice& range) {
  if (range.step == 0) throw bad_argument("slice", "the step", "other than 0", "0");
  if (!range.begin && !range.end && range.step == 1) return;
  if (layout.form == Layout::Form::whole) layout = with_strides(layout);
  // Even if it takes everything this time, since a new bound must not make a new form.
  layout.form = Layout::Form::sliced;
  const i64 size = layout.shape[axis];
  const i64 step = std::clamp(range.step, -kMaxElements, kMaxElements);
  const i64 low = step > 0 ? 0 : -1;
  const i64 high = low + size;
  const auto cut = [&](i64 bound) { return std::clamp(bound < 0 ? bound + size : bound, low, high); };
  const i64 begin = range.begin ? cut(*range.begin) : step > 0 ? low : high;
  const i64 end = range.end ? cut(*range.end) : step > 0 ? high : low;
  const i64 distance = step > 0 ? end - begin : begin - end;
  const i64 count = distance <= 0 ? 0 : (distance - 1) / std::abs(step) + 1;
  layout.shape[axis] = count;
  if (count > 0) layout.offset += begin * layout.strides[axis];
  if (count > 1) layout.strides[axis] *= step;
}

}  // namespace
}  // namespace lazy

using lazy::Layout;

Tensor reshape(TensorRef x, const Shape& shape) {
  const Layout& from = lazy::layout_of(lazy::tensor_of("reshape", x));
  const Layout whole{.shape = lazy::resolved(from.shape, shape)};
  if (from.form == Layout::Form::whole) return lazy::view(x, whole);
  const std::optional<Layout> to = lazy::count_of(from.shape) == 0 ? std::nullopt : lazy::reshaped(from, whole.shape);
  return to ? lazy::view(x, *to) : lazy::view(copy(x), whole);
}

Tensor transpose(TensorRef x, const Axes& axes) {
  const Layout from = lazy::with_strides(lazy::layout_of(lazy::tensor_of("transpose", x)));
  const std::size_t rank = from.shape.size();
  const auto refusal = [&] {
    return detail::bad_argument("transpose", "axes", fmt::format("each of {} axes once", rank), to_string(axes));
  };
  if (!axes.empty() && axes.size() != rank) throw refusal();
  Layout to = from;
  u32 seen = 0;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::size_t source = axes.empty() ? rank - 1 - axis : lazy::checked_axis("transpose", axes[axis], rank);
    if ((seen >> source & 1U) != 0) throw refusal();
    seen |= 1U << source;
    to.shape[axis] = from.shape[source];
    to.strides[axis] = from.strides[source];
  }
  return lazy::view(x, to);
}

Tensor swapaxes(TensorRef x, i64 first, i64 second) {
  Layout layout = lazy::with_strides(lazy::layout_of(lazy::tensor_of("swapaxes", x)));
  const u32 one = lazy::checked_axis("swapaxes", first, layout.shape.size());
  const u32 other = lazy::checked_axis("swapaxes", second, layout.shape.size());
  std::swap(layout.shape[one], layout.shape[other]);
  std::swap(layout.strides[one], layout.strides[other]);
  return lazy::view(x, layout);
}

Tensor slice(TensorRef x, ListOf<Slice> slices) {
  Layout layout = lazy::layout_of(lazy::tensor_of("slice", x));
  if (slices.size() > layout.shape.size()) {
    throw detail::bad_argument(
        "slice", "the number of slices",
        fmt::format("at most {}, for the shape {}", layout.shape.size(), to_string(layout.shape)),
        std::to_string(slices.size()));
  }
  for (std::size_t axis = 0; axis < slices.size(); ++axis) lazy::slice_axis(layout, axis, slices[axis]);
  return lazy::view(x, layout);
}

Tensor slice(TensorRef x, i64 axis, const Slice& range) {
  Layout layout = lazy::layout_of(lazy::tensor_of("slice", x));
  lazy::slice_axis(layout, lazy::checked_axis("slice", axis, layout.shape.size()), range);
  return lazy::view(x, layout);
}

Tensor broadcast_to(TensorRef x, const Shape& shape) {
  const Layout from = lazy::with_strides(lazy::layout_of(lazy::tensor_of("broadcast_to", x)));
  // One with no elements is no longer all of its array.
  const Layout::Form form = lazy::checked_count("broadcast_to", shape) == 0 ? Layout::Form::sliced : from.form;
  lazy::require_broadcast("broadcast_to", "x", from.shape, shape);
  Layout to{.shape = shape, .offset = from.offset, .form = form};
  const std::size_t added = shape.size() - from.shape.size();
  for (std::size_t axis = 0; axis < from.shape.size(); ++axis) {
    to.strides[added + axis] = from.shape[axis] == 1 ? 0 : from.strides[axis];
  }
  return lazy::view(x, to);
}

Tensor expand_dims(TensorRef x, i64 axis) {
  const Shape& from = lazy::tensor_of("expand_dims", x).shape();
  const u32 added = lazy::checked_axis("expand_dims", axis, from.size() + 1);
  Shape shape;
  for (u32 each = 0; each <= from.size(); ++each)
    shape.push_back(each == added ? 1 : from[each - (each > added ? 1 : 0)]);
  return reshape(x, shape);
}

Tensor squeeze(TensorRef x, i64 axis) {
  const Shape& from = lazy::tensor_of("squeeze", x).shape();
  const u32 dropped = lazy::checked_axis("squeeze", axis, from.size());
  if (from[dropped] != 1) {
    throw detail::bad_argument("squeeze", fmt::format("the size of axis {}", dropped), "1",
                               std::to_string(from[dropped]));
  }
  Shape shape;
  for (u32 each = 0; each < from.size(); ++each) {
    if (each != dropped) shape.push_back(from[each]);
  }
  return reshape(x, shape);
}

Tensor Tensor::reshape(const Shape& shape) const& { return reprise::reshape(*this, shape); }
Tensor Tensor::reshape(const Shape& shape) && { return reprise::reshape(std::move(*this), shape); }
Tensor Tensor::transpose(const Axes& axes) const& { return reprise::transpose(*this, axes); }
Tensor Tensor::transpose(const Axes& axes) && { return reprise::transpose(std::move(*this), axes); }
Tensor Tensor::slice(ListOf<Slice> slices) const& { return reprise::slice(*this, slices); }
Tensor Tensor::slice(ListOf<Slice> slices) && { return reprise::slice(std::move(*this), slices); }
Tensor Tensor::slice(i64 axis, const Slice& range) const& { return reprise::slice(*this, axis, range); }
Tensor Tensor::slice(i64 axis, const Slice& range) && { return reprise::slice(std::move(*this), axis, range); }
Tensor Tensor::broadcast_to(const Shape& shape) const& { return reprise::broadcast_to(*this, shape); }
Tensor Tensor::broadcast_to(const Shape& shape) && { return reprise::broadcast_to(std::move(*this), shape); }

}  // namespace reprise
