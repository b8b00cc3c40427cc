#pragma once

// Shapes and strides on the host, where all of them are plain numbers.

#include <reprise/tensor/handle.hpp>

#include <string_view>

#include "tensor/public_insides.hpp"

namespace reprise::lazy {

/// No tensor has more, whether or not it is ever stored.
inline constexpr i64 kMaxElements = i64{1} << 48U;

/// For a shape that has been checked.
inline i64 count_of(const Shape& shape) {
  i64 count = 1;
  for (const i64 size : shape) count *= size;
  return count;
}

/// Throws `invalid_argument` for a negative size, and `too_large`.
i64 checked_count(std::string_view call, const Shape& shape);

/// `axis` counted from the first. Throws `invalid_argument` unless it is one of `rank` axes.
u32 checked_axis(std::string_view call, i64 axis, std::size_t rank);

/// Throws `invalid_argument` unless the two broadcast.
Shape broadcast_together(std::string_view call, const Shape& first, const Shape& second);
/// Throws `invalid_argument` unless `from` broadcasts to `to`.
void require_broadcast(std::string_view call, const char* argument, const Shape& from, const Shape& to);

/// The same elements with their strides filled in, and a form that is not `whole`.
Layout with_strides(const Layout& layout);

/// Whether the elements follow each other in row-major order.
bool is_dense(const Layout& layout);

/// The elements of an array from a view's lowest to its highest.
struct Reach {
  i64 first = 0;
  i64 count = 0;
};

/// For a view that has elements.
Reach reach_of(const Layout& layout);

}  // namespace reprise::lazy
