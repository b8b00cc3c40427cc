#pragma once

// What lies behind a `Tensor`.

#include <reprise/error.hpp>
#include <reprise/tensor/custom.hpp>

#include <vector>

#include "tensor/public_insides.hpp"

namespace reprise::lazy {

class Lane;

/// Why an array has no memory.
struct Failure {
  Error cause;
  /// A marked byte, if one could be had. Reading it tells the stream that the cause has been thrown.
  AnyBuffer witness;
};

/// Stands for an array in the segments of other streams, and lists those streams.
struct Loan {
  std::vector<std::weak_ptr<detail::StreamState>> readers;
};

}  // namespace reprise::lazy

namespace reprise::detail::tensors {

/// The elements that a tensor and its views share. Only tensors own one, so its destructor is the drop of the last.
class Array {
 public:
  static constexpr u32 kNoSlot = ~u32{0};

  Array(const Stream& home, lazy::Lane& home_lane, ScalarType element, i64 elements)
      : stream(home), lane(home_lane), type(element), count(elements) {}
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array();

  const Stream stream;
  lazy::Lane& lane;
  const ScalarType type;
  const i64 count;

  // Set before the array is shared.
  /// It is a user's buffer, which may start at any element.
  bool is_borrowed = false;
  bool is_read_only = false;

  // The lane's lock guards the rest.
  /// Its buffer is in the user's hands, so another such array may overlap it.
  bool is_exposed = false;
  /// A recording or another stream may use its memory after it has gone.
  bool is_pinned = false;
  /// In the lane's open segment.
  u32 slot = kNoSlot;
  /// Both are empty while the op that makes it is pending.
  AnyBuffer buffer;
  std::shared_ptr<const lazy::Failure> failure;
  std::shared_ptr<lazy::Loan> loan;
};

/// The private parts of the public tensor classes.
struct Insides {
  static auto& array(auto& tensor) { return tensor.array_; }
  static auto& layout(auto& tensor) { return tensor.layout_; }
  static Tensor make(std::shared_ptr<Array> array, const Layout& layout) { return {std::move(array), layout}; }

  /// Null for a number.
  static const Tensor* tensor(const TensorRef& operand) { return operand.tensor_; }
  static const AnyScalar& scalar(const TensorOrScalar& operand) { return operand.scalar_; }
  /// Null unless the caller has given the tensor up.
  static Tensor* expiring(const TensorRef& operand) { return operand.expiring_; }

  static const Tensor& tensor(const CustomArgument& argument) { return argument.tensor_; }
  static const std::optional<CustomOutput>& output(const CustomArgument& argument) { return argument.output_; }
  static const std::optional<AnyScalar>& scalar(const CustomArgument& argument) { return argument.scalar_; }
};

}  // namespace reprise::detail::tensors

namespace reprise::lazy {

inline Array& array_of(const Tensor& tensor) { return *Insides::array(tensor); }
inline const Layout& layout_of(const Tensor& tensor) { return Insides::layout(tensor); }

}  // namespace reprise::lazy
