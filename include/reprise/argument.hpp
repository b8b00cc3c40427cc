#pragma once

// What a launch or a replay is given.

#include <reprise/buffer.hpp>

#pragma GCC visibility push(default)

namespace reprise {

template <class T>
class Span;
template <class T>
class Val;

namespace detail {
template <class BufferType>
struct Overwritten {
  BufferType buffer;
};
}  // namespace detail

/// Promises that a launch stores every element of `buffer`, so that it clears an earlier failure's mark.
template <class T>
  requires(!std::is_const_v<T>)
detail::Overwritten<Buffer<T>> overwrite(const Buffer<T>& buffer) {
  return {buffer};
}
inline detail::Overwritten<AnyBuffer> overwrite(const AnyBuffer& buffer) { return {buffer}; }

/// A buffer or a scalar, for the `Any` forms of `launch` and `replay`.
class Argument {
 public:
  Argument(const AnyBuffer& buffer) noexcept;
  Argument(AnyBuffer&& buffer) noexcept : buffer_(std::move(buffer)), is_buffer_(true) {}
  Argument(AnyScalar scalar) : scalar_(std::move(scalar)) {}
  template <detail::Element T>
  Argument(const T& value) : scalar_(value) {}
  template <class BufferType>
  Argument(const detail::Overwritten<BufferType>& promise)
      : buffer_(promise.buffer), is_buffer_(true), is_overwritten_(true) {}
  Argument(const Argument&) = default;
  Argument(Argument&&) noexcept = default;
  Argument& operator=(const Argument&) = default;
  Argument& operator=(Argument&&) noexcept = default;
  ~Argument();

  /// False for a scalar.
  [[nodiscard]] bool is_buffer() const noexcept { return is_buffer_; }
  /// Empty unless `is_buffer()`.
  [[nodiscard]] const AnyBuffer& buffer() const noexcept { return buffer_; }
  /// Zero if `is_buffer()`.
  [[nodiscard]] const AnyScalar& scalar() const noexcept { return scalar_; }

 private:
  friend struct detail::Handles;

  AnyBuffer buffer_;
  AnyScalar scalar_;
  bool is_buffer_ = false;
  [[maybe_unused]] bool is_overwritten_ = false;
};

/// What a kernel or a recording takes in one position.
struct Parameter {
  /// A `const_buffer` takes any buffer, and a `buffer` only one that can be written.
  enum class Kind : u8 { scalar, const_buffer, buffer };
  Kind kind = Kind::scalar;
  ElementType type;

  friend constexpr bool operator==(const Parameter&, const Parameter&) = default;
};

namespace detail {

/// Describes a kernel's `Span` or `Val`, or a recording's `Buffer` or `Scalar`, and says what may be passed for it.
template <class Declared>
struct ParameterTraits;

template <class T>
struct ParameterTraits<Buffer<T>> {
  using Value = std::remove_const_t<T>;
  static constexpr Parameter parameter{std::is_const_v<T> ? Parameter::Kind::const_buffer : Parameter::Kind::buffer,
                                       element_type_of<Value>()};
  template <class Given>
  static constexpr bool accepts = std::is_same_v<Given, Buffer<T>> || std::is_same_v<Given, Buffer<Value>> ||
                                  std::is_same_v<Given, Overwritten<Buffer<T>>>;
};
template <class T>
struct ParameterTraits<Scalar<T>> {
  static constexpr Parameter parameter{Parameter::Kind::scalar, element_type_of<T>()};
  template <class Given>
  static constexpr bool accepts = ConvertsTo<ValueOf<Given>, T>;
};
template <class T>
struct ParameterTraits<Span<T>> : ParameterTraits<Buffer<T>> {};
template <class T>
struct ParameterTraits<Val<T>> : ParameterTraits<Scalar<T>> {};

template <class Given, class Declared>
concept ArgumentFor = ParameterTraits<Declared>::template accepts<Given>;

}  // namespace detail

}  // namespace reprise

#pragma GCC visibility pop
