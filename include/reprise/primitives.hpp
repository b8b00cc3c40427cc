#pragma once

// Parallel building blocks. Each queues ordinary commands, so it also works inside a recording or a loop.

#include <reprise/lang/group.hpp>
#include <reprise/stream.hpp>

namespace reprise {

namespace detail {
void reduce(const Stream& stream, const AnyBuffer& values, const AnyBuffer& result, Combine combine);
}

/// Combines all of `values` into the one element of `result`, in an order that depends only on how many they are.
/// Integers wrap, 16-bit floats accumulate in `f32`, and NaN wins `min` and `max`. No values give the identity: 0 for
/// `add`, infinity or the greatest integer for `min`, and so on. Throws `invalid_argument` for bit operations on
/// floats.
template <class Element, detail::Number T>
  requires std::is_same_v<std::remove_const_t<Element>, T>
void reduce(const Stream& stream, const Buffer<Element>& values, const Buffer<T>& result,
            Combine combine = Combine::add) {
  detail::reduce(stream, values, result, combine);
}

/// `reduce` into a new buffer of one element.
template <class Element, detail::Number T = std::remove_const_t<Element>>
[[nodiscard]] Buffer<T> reduce(const Stream& stream, const Buffer<Element>& values, Combine combine = Combine::add) {
  Buffer<T> result = stream.alloc<T>(1);
  reduce(stream, values, result, combine);
  return result;
}

/// `reduce` with the types checked at run time.
template <std::same_as<AnyBuffer> Untyped>
void reduce(const Stream& stream, const Untyped& values, const Untyped& result, Combine combine = Combine::add) {
  detail::reduce(stream, values, result, combine);
}

}  // namespace reprise
