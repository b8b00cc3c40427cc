#pragma once

#include <reprise/detail/tensor_ops.hpp>
#include <reprise/stream.hpp>
#include <reprise/tensor/shape.hpp>

#include <iosfwd>

#pragma GCC visibility push(default)

namespace reprise {

/// A tensor as a parameter. A call empties a temporary or moved tensor, so that a value which only the call could see
/// is never stored.
class TensorRef {
 public:
  TensorRef(const Tensor& tensor) noexcept : tensor_(&tensor) {}
  TensorRef(Tensor&& tensor) noexcept : tensor_(&tensor), expiring_(&tensor) {}

 protected:
  TensorRef() = default;

 private:
  friend struct detail::tensors::Insides;

  const Tensor* tensor_ = nullptr;
  Tensor* expiring_ = nullptr;
};

/// A tensor or a number as a parameter. A number takes the type of the tensors beside it, unless it is a float beside
/// integers or an integer beside bool. A new number compiles nothing.
class TensorOrScalar : public TensorRef {
 public:
  TensorOrScalar(const Tensor& tensor) noexcept : TensorRef(tensor) {}
  TensorOrScalar(Tensor&& tensor) noexcept : TensorRef(static_cast<Tensor&&>(tensor)) {}
  TensorOrScalar(const TensorRef& tensor) noexcept : TensorRef(tensor) {}
  template <detail::Primitive T>
  TensorOrScalar(T number) noexcept : scalar_(number) {}
  TensorOrScalar(AnyScalar number) noexcept : scalar_(std::move(number)) {}
  template <detail::Primitive T>
  TensorOrScalar(const Scalar<T>& number) noexcept : scalar_(number) {}

 private:
  friend struct detail::tensors::Insides;

  AnyScalar scalar_;
};

/// A handle to an array of numbers or bool on a device, which may not have been computed yet. Copies and views share
/// their elements. Any thread may use or drop a handle at any time.
///
/// An op runs on the stream of its first tensor or, inside `record`, on the stream that is recorded. A wrong shape or
/// type is `invalid_argument`, thrown by the call that made it; other failures are thrown by a read.
class Tensor {
 public:
  /// No tensor: a call that needs one throws `invalid_argument`.
  Tensor() noexcept = default;

  /// A tensor is no condition, since a comparison gives one too: take `item<bool>()`.
  [[nodiscard]] bool has_value() const noexcept { return array_ != nullptr; }
  /// The size of each axis.
  [[nodiscard]] const Shape& shape() const noexcept { return layout_.shape; }
  /// The size of one axis.
  [[nodiscard]] i64 shape(i64 axis) const;
  /// The number of axes.
  [[nodiscard]] std::size_t rank() const noexcept { return layout_.shape.size(); }
  /// The number of elements.
  [[nodiscard]] std::size_t size() const noexcept;
  /// That of each element.
  [[nodiscard]] ScalarType type() const;
  /// Where its ops run.
  [[nodiscard]] Stream stream() const;

  /// Runs pending ops, waits, and gives the elements in row-major order. `T` is the tensor's type.
  template <detail::Primitive T>
  [[nodiscard]] std::vector<T> to_vector() const {
    require_type("to_vector", element_type_of<T>());
    return detail::read_vector<T>(size(), [&](std::span<std::byte> to) { read_bytes(to); });
  }
  /// The only element, converted as a kernel's argument would be.
  template <detail::Primitive T>
  [[nodiscard]] T item() const {
    return item_as(element_type_of<T>()).template value<T>();
  }
  /// `to_vector` into as many bytes.
  void read_bytes(std::span<std::byte> bytes) const;
  /// Runs pending ops without waiting, and gives the elements in row-major order: the tensor's own memory if they lie
  /// that way, and otherwise a copy.
  [[nodiscard]] AnyBuffer buffer() const;

  /// The one op that writes in place: sets `slice(slices)` to `value`, broadcast and cast. All views see it, and ops
  /// that came before do not. Throws `invalid_argument` for a broadcast view or a read-only buffer.
  void assign(ListOf<Slice> slices, const TensorOrScalar& value) const;

  // These are the functions of the same names.
  [[nodiscard]] Tensor reshape(const Shape& shape) const&;
  [[nodiscard]] Tensor reshape(const Shape& shape) &&;
  [[nodiscard]] Tensor transpose(const Axes& axes = {}) const&;
  [[nodiscard]] Tensor transpose(const Axes& axes = {}) &&;
  [[nodiscard]] Tensor slice(ListOf<Slice> slices) const&;
  [[nodiscard]] Tensor slice(ListOf<Slice> slices) &&;
  [[nodiscard]] Tensor slice(i64 axis, const Slice& range) const&;
  [[nodiscard]] Tensor slice(i64 axis, const Slice& range) &&;
  [[nodiscard]] Tensor broadcast_to(const Shape& shape) const&;
  [[nodiscard]] Tensor broadcast_to(const Shape& shape) &&;

  // Only a Tensor among the operands finds these, so they take nothing from `Scalar` or the kernel language.
  friend Tensor operator-(TensorRef x) { return detail::tensors::map(detail::tensors::OpCode::negative, x); }
  friend Tensor operator~(TensorRef x) { return detail::tensors::map(detail::tensors::OpCode::bitwise_not, x); }
  friend Tensor operator!(TensorRef x) { return detail::tensors::map(detail::tensors::OpCode::logical_not, x); }
#define REPRISE_OPERATOR(symbol, name)                                              \
  friend Tensor operator symbol(const TensorOrScalar& a, const TensorOrScalar& b) { \
    return detail::tensors::map(detail::tensors::OpCode::name, a, b);               \
  }
  REPRISE_OPERATOR(+, add)
  REPRISE_OPERATOR(-, subtract)
  REPRISE_OPERATOR(*, multiply)
  REPRISE_OPERATOR(/, divide)
  REPRISE_OPERATOR(%, remainder)
  REPRISE_OPERATOR(&, bitwise_and)
  REPRISE_OPERATOR(|, bitwise_or)
  REPRISE_OPERATOR(^, bitwise_xor)
  REPRISE_OPERATOR(<<, left_shift)
  REPRISE_OPERATOR(>>, right_shift)
  REPRISE_OPERATOR(==, equal)
  REPRISE_OPERATOR(!=, not_equal)
  REPRISE_OPERATOR(<, less)
  REPRISE_OPERATOR(<=, less_equal)
  REPRISE_OPERATOR(>, greater)
  REPRISE_OPERATOR(>=, greater_equal)
#undef REPRISE_OPERATOR

 private:
  friend struct detail::tensors::Insides;

  Tensor(std::shared_ptr<detail::tensors::Array> array, const detail::tensors::Layout& layout) noexcept
      : array_(std::move(array)), layout_(layout) {}

  void require_type(const char* call, ElementType type) const;
  [[nodiscard]] AnyScalar item_as(ElementType type) const;

  std::shared_ptr<detail::tensors::Array> array_;
  detail::tensors::Layout layout_;
};

/// Reads the tensor and writes it as NumPy would, with the middle of a long axis left out.
std::string to_string(const Tensor& tensor);
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

}  // namespace reprise

#pragma GCC visibility pop
