#include "tensor/layout.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"

namespace reprise {

void Shape::refuse_another_axis() {
  throw detail::bad_argument("Shape", "the number of axes", fmt::format("at most {}", kMaxRank), "more",
                             ErrorCode::too_large);
}

std::string to_string(const Shape& shape) { return fmt::format("({})", fmt::join(shape.begin(), shape.end(), ", ")); }

namespace lazy {

using detail::bad_argument;

i64 checked_count(std::string_view call, const Shape& shape) {
  i64 count = 1;
  // An axis of size zero excuses no other, since strides are products of the rest.
  i64 bound = 1;
  for (const i64 size : shape) {
    if (size < 0) throw bad_argument(call, "the shape", "free of negative sizes", to_string(shape));
    if (__builtin_mul_overflow(bound, std::max<i64>(size, 1), &bound) || bound > kMaxElements) {
      throw bad_argument(call, "the shape", "one of at most 2^48 elements", to_string(shape), ErrorCode::too_large);
    }
    count *= size;
  }
  return count;
}

u32 checked_axis(std::string_view call, i64 axis, std::size_t rank) {
  const auto axes = static_cast<i64>(rank);
  if (axis >= -axes && axis < axes) return static_cast<u32>(axis < 0 ? axis + axes : axis);
  throw bad_argument(call, "the axis",
                     rank == 0 ? "absent, as the tensor has none" : fmt::format("from {} to {}", -axes, axes - 1),
                     std::to_string(axis));
}

Shape broadcast_together(std::string_view call, const Shape& first, const Shape& second) {
  const bool first_is_longer = first.size() >= second.size();
  Shape both = first_is_longer ? first : second;
  const Shape& shorter = first_is_longer ? second : first;
  const std::size_t skipped = both.size() - shorter.size();
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    i64& size = both[skipped + axis];
    if (size == 1) size = shorter[axis];
    if (shorter[axis] != size && shorter[axis] != 1) {
      throw bad_argument(call, "the shapes", "equal or 1 on each axis, counted from the last",
                         to_string(first) + " and " + to_string(second));
    }
  }
  return both;
}

void require_broadcast(std::string_view call, const char* argument, const Shape& from, const Shape& to) {
  const auto fits = [](i64 size, i64 wanted) { return size == wanted || size == 1; };
  if (from.size() <= to.size() && std::equal(from.begin(), from.end(), to.end() - from.size(), fits)) return;
  throw bad_argument(call, argument, "of a shape that broadcasts to " + to_string(to), to_string(from));
}

Layout with_strides(const Layout& layout) {
  Layout strided = layout;
  if (layout.form != Layout::Form::whole) return strided;
  strided.form = Layout::Form::strided;
  strided.offset = 0;
  i64 stride = 1;
  for (std::size_t axis = layout.shape.size(); axis-- > 0; stride *= layout.shape[axis]) strided.strides[axis] = stride;
  return strided;
}

bool is_dense(const Layout& layout) {
  if (layout.form == Layout::Form::whole) return true;
  i64 stride = 1;
  for (std::size_t axis = layout.shape.size(); axis-- > 0; stride *= layout.shape[axis]) {
    if (layout.shape[axis] != 1 && layout.strides[axis] != stride) return false;
  }
  return true;
}

Reach reach_of(const Layout& layout) {
  if (layout.form == Layout::Form::whole) return {0, count_of(layout.shape)};
  Reach reach{layout.offset, 1};
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    const i64 span = (layout.shape[axis] - 1) * layout.strides[axis];
    reach.first += std::min<i64>(span, 0);
    reach.count += std::abs(span);
  }
  return reach;
}

}  // namespace lazy
}  // namespace reprise
