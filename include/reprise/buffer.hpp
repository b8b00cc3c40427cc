#pragma once

#include <reprise/scalar.hpp>

#include <memory>
#include <utility>

#pragma GCC visibility push(default)

namespace reprise {

class Device;

/// A `Buffer` whose element type is checked at run time.
class AnyBuffer {
 public:
  /// No buffer: a call that is given it throws `invalid_argument`.
  AnyBuffer() noexcept = default;
  // These are compiled once, which spares each of the user's files the code of three shared pointers.
  AnyBuffer(const AnyBuffer&) noexcept;
  AnyBuffer(AnyBuffer&&) noexcept = default;
  AnyBuffer& operator=(const AnyBuffer&) noexcept;
  AnyBuffer& operator=(AnyBuffer&&) noexcept;
  ~AnyBuffer();

  /// False for no buffer.
  explicit operator bool() const noexcept { return storage_ != nullptr; }
  /// That of each element.
  [[nodiscard]] ElementType type() const noexcept { return type_; }
  /// True of a `Buffer<const T>`, and of any handle that was made from one.
  [[nodiscard]] bool is_read_only() const noexcept { return read_only_; }
  /// Where its memory is. Throws `invalid_argument` for no buffer.
  [[nodiscard]] Device device() const;
  /// The number of elements. Throws `invalid_state` if only a replay knows it: use `extent()` there.
  [[nodiscard]] std::size_t size() const;
  /// The number of elements, known now or at replay.
  [[nodiscard]] Scalar<u64> extent() const;
  /// Shares this buffer's memory. Bounds past its end are `invalid_argument`, now or at replay.
  [[nodiscard]] AnyBuffer slice(const Count& offset, const Count& count) const;

 protected:
  /// Throws `invalid_argument` if the type differs, or if this would make a read-only buffer writable.
  AnyBuffer(const AnyBuffer& buffer, ElementType type, bool read_only);

 private:
  friend struct detail::Handles;

  std::shared_ptr<detail::Storage> storage_;
  AnyScalar offset_bytes_;
  AnyScalar count_;
  ElementType type_;
  bool read_only_ = false;
};

/// A handle to elements in a device's memory. The memory lives until the last handle and the last command go.
template <class T>
class Buffer : public AnyBuffer {
  static_assert(detail::Element<std::remove_const_t<T>>, "a buffer holds numbers, bool, Vec or plain structs of those");

 public:
  using value_type = std::remove_const_t<T>;

  /// No buffer.
  Buffer() noexcept = default;
  /// Throws `invalid_argument` if `buffer` holds another type, or is read-only while `T` is not const.
  explicit Buffer(const AnyBuffer& buffer) : AnyBuffer(buffer, element_type_of<value_type>(), std::is_const_v<T>) {}
  /// A read-only handle to the same elements.
  template <class U>
    requires std::is_same_v<const U, T> && (!std::is_const_v<U>)
  Buffer(const Buffer<U>& buffer) : Buffer(static_cast<const AnyBuffer&>(buffer)) {}

  /// As `AnyBuffer::slice`.
  [[nodiscard]] Buffer slice(const Count& offset, const Count& count) const {
    return Buffer(AnyBuffer::slice(offset, count));
  }
};

}  // namespace reprise

#pragma GCC visibility pop
