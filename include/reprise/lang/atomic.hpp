#pragma once

// Atomics on elements and fields of buffers and shared arrays. All are relaxed, and return the old value.

#include <reprise/lang/variable.hpp>

#pragma GCC visibility push(default)

namespace reprise {

namespace detail::inline language {

template <class T>
concept Atomic32Or64Bits = Number<T> && sizeof(T) >= 4;
template <class T>
concept WritableAtomic = Atomic32Or64Bits<T> && !std::is_const_v<T>;
template <class T>
concept WritableAtomicInteger = WritableAtomic<T> && Integer<T>;

template <class T, class... Inputs>
auto atomic(std::string_view operation, const Ref<T>& element, const Inputs&... inputs) {
  return wrap<std::remove_const_t<T>>(trace::atomic(operation, Internals::place(element, {}), {inputs...}));
}

}  // namespace detail::inline language

/// Adds `value`.
template <detail::WritableAtomic T>
Val<T> atomic_add(Ref<T>&& element, detail::OperandLike<Val<T>> value) {
  return detail::atomic("atomic_add", element, value.input);
}

/// Subtracts `value`.
template <detail::WritableAtomic T>
Val<T> atomic_subtract(Ref<T>&& element, detail::OperandLike<Val<T>> value) {
  detail::Input negated = value.input;
  negated.value = detail::trace::apply(detail::Integer<T> ? "wrapping_negate" : "negate", {value.input}, negated.line);
  return detail::atomic("atomic_add", element, negated);
}

/// Keeps the lesser, as `min` does.
template <detail::WritableAtomic T>
Val<T> atomic_min(Ref<T>&& element, detail::OperandLike<Val<T>> value) {
  return detail::atomic("atomic_min", element, value.input);
}

/// Keeps the greater, as `max` does.
template <detail::WritableAtomic T>
Val<T> atomic_max(Ref<T>&& element, detail::OperandLike<Val<T>> value) {
  return detail::atomic("atomic_max", element, value.input);
}

/// Clears the bits that `value` lacks.
template <detail::WritableAtomicInteger T>
Val<T> atomic_and(Ref<T>&& element, detail::OperandLike<Val<T>> value) {
  return detail::atomic("atomic_and", element, value.input);
}

/// Sets the bits of `value`.
template <detail::WritableAtomicInteger T>
Val<T> atomic_or(Ref<T>&& element, detail::OperandLike<Val<T>> value) {
  return detail::atomic("atomic_or", element, value.input);
}

/// Flips the bits of `value`.
template <detail::WritableAtomicInteger T>
Val<T> atomic_xor(Ref<T>&& element, detail::OperandLike<Val<T>> value) {
  return detail::atomic("atomic_xor", element, value.input);
}

/// Stores `value`.
template <detail::WritableAtomic T>
Val<T> atomic_exchange(Ref<T>&& element, detail::OperandLike<Val<T>> value) {
  return detail::atomic("atomic_exchange", element, value.input);
}

/// Stores `desired` if the element has the bits of `expected`. It never fails spuriously.
template <detail::WritableAtomic T>
Val<T> atomic_compare_exchange(Ref<T>&& element, detail::OperandLike<Val<T>> expected,
                               detail::OperandLike<Val<T>> desired) {
  return detail::atomic("atomic_compare_exchange", element, expected.input, desired.input);
}

/// Reads an element that other invocations may be changing atomically.
template <class T>
  requires detail::Atomic32Or64Bits<std::remove_const_t<T>>
Val<std::remove_const_t<T>> atomic_load(Ref<T>&& element) {
  return detail::atomic("atomic_load", element);
}

/// The whole device sees this invocation's accesses before the fence as happening before those after it.
inline void fence(detail::Line line = detail::Line::here()) { detail::trace::statement("fence", line); }

}  // namespace reprise

#pragma GCC visibility pop
