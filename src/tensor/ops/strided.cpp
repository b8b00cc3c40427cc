#include <fmt/core.h>
#include <reprise/tensor/creation.hpp>
#include <reprise/tensor/strided.hpp>

#include <algorithm>
#include <span>

#include "base/errors.hpp"
#include "tensor/ops/operands.hpp"
#include "tensor/segments/lane.hpp"

namespace reprise {
namespace {

bool lies_inside(const StridedBuffer& elements) {
  const auto count = static_cast<i64>(elements.buffer.size());
  i64 lowest = elements.offset;
  i64 highest = elements.offset;
  for (std::size_t axis = 0; axis < elements.shape.size(); ++axis) {
    i64 span = 0;
    if (__builtin_mul_overflow(elements.shape[axis] - 1, elements.strides[axis], &span)) return false;
    i64& end = span < 0 ? lowest : highest;
    if (__builtin_add_overflow(end, span, &end)) return false;
  }
  return lowest >= 0 && highest < count;
}

}  // namespace

StridedBuffer strided_buffer(const Tensor& x) {
  lazy::Array& array = lazy::array_of(lazy::tensor_of("strided_buffer", x));
  const lazy::Layout layout = lazy::with_strides(lazy::layout_of(x));
  const lazy::Reach reach = x.size() == 0 ? lazy::Reach{} : lazy::reach_of(layout);
  return {.buffer = array.lane.buffer_of(array, true).slice(reach.first, reach.count),
          .shape = x.shape(),
          .strides = std::span(layout.strides, x.rank()),
          .offset = x.size() == 0 ? 0 : layout.offset - reach.first};
}

Tensor tensor(const Stream& stream, const StridedBuffer& elements) {
  const Shape& shape = elements.shape;
  if (!elements.buffer) return tensor(stream, elements.buffer, shape);
  if (elements.strides.size() != shape.size()) {
    throw detail::bad_argument("tensor", "strides", "one for each axis of " + to_string(shape),
                               to_string(elements.strides));
  }
  const i64 count = lazy::checked_count("tensor", shape);
  if (count == 0) return tensor(stream, elements.buffer.slice(0, 0), shape);
  if (!lies_inside(elements)) {
    throw detail::bad_argument("tensor", "the elements", fmt::format("inside the buffer's {}", elements.buffer.size()),
                               fmt::format("the shape {} with strides {} from {}", to_string(shape),
                                           to_string(elements.strides), elements.offset));
  }
  lazy::Layout layout{.shape = shape, .offset = elements.offset, .form = lazy::Layout::Form::sliced};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    layout.strides[axis] = shape[axis] == 1 ? 0 : elements.strides[axis];
  }
  if (lazy::is_dense(layout)) return tensor(stream, elements.buffer.slice(elements.offset, count), shape);
  return lazy::view(tensor(stream, elements.buffer), layout);
}

}  // namespace reprise
