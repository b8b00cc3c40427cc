#pragma once

// A user's kernel as a tensor op.

#include <reprise/tensor/handle.hpp>

#pragma GCC visibility push(default)

namespace reprise {

/// A new tensor for a kernel to write.
struct CustomOutput {
  Shape shape;
  ScalarType type = ScalarType::f32;
};

/// What `apply` takes for one of a kernel's parameters.
class CustomArgument {
 public:
  CustomArgument(Tensor tensor) : tensor_(std::move(tensor)) {}
  CustomArgument(const CustomOutput& output) : output_(output) {}
  CustomArgument(AnyScalar scalar) : scalar_(std::move(scalar)) {}
  template <detail::Element T>
    requires(!std::is_same_v<T, CustomOutput>)
  CustomArgument(const T& value) : scalar_(value) {}

 private:
  friend struct detail::tensors::Insides;

  Tensor tensor_;
  std::optional<CustomOutput> output_;
  std::optional<AnyScalar> scalar_;
};

/// Adds a launch of `kernel` to the pending ops of `stream`, and gives a tensor for each of its writable `Span`s. A
/// `Span` sees a tensor's elements in row-major order. A writable one takes a `CustomOutput`, or a tensor whose copy it
/// starts from. Throws the kernel's tracing error, and `invalid_argument`.
std::vector<Tensor> apply(const Stream& stream, const AnyKernel& kernel, const Grid& grid,
                          ListOf<CustomArgument> arguments);

}  // namespace reprise

#pragma GCC visibility pop
