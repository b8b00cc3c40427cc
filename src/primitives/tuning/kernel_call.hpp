#pragma once

// A launch of a kernel that is made to measure. Each argument and each choice that shapes the kernel is named once,
// which yields the argument list, the parameter list and the key under which the traced kernel is kept.

#include <reprise/stream.hpp>

#include <optional>
#include <string>
#include <vector>

#include "lang/any_val.hpp"
#include "primitives/matmul/size.hpp"

namespace reprise::primitives {

/// The greatest size, which leaves room in a `u32` for a tile past it.
inline constexpr i64 kMostElementsOnAxis = (i64{1} << 31U) - 1;

/// Throws `invalid_argument` if `size` is known, and is negative or past `kMostElementsOnAxis`.
void check_size(std::string_view call, std::string_view name, const Size& size);

/// A number that is a parameter, or else the constant 1.
struct NumberParameter {
  std::optional<u32> position;

  /// While the kernel is traced.
  [[nodiscard]] lang::AnyVal operator()() const;
};

class KernelCall {
 public:
  explicit KernelCall(std::string name) : name_(std::move(name)), key_(name_ + '\0') {}

  /// These give the parameter's position.
  u32 add(const Argument& argument);
  u32 add_input(const AnyBuffer& buffer);
  [[nodiscard]] u32 next_position() const { return static_cast<u32>(arguments_.size()); }

  /// A `u32`. Past `kMostElementsOnAxis` it is `invalid_argument`, now or at replay.
  NumberParameter add_size(const Scalar<i64>& size);
  /// An `i64`.
  NumberParameter add_offset(const Scalar<i64>& offset);
  /// The same, but constant if it is known to be 1.
  NumberParameter add_stride(const Size& stride);

  /// All that the trace depends on, beside the parameters and the group's size, must pass through one of these.
  template <class... Numbers>
  void specialise(Numbers... numbers) {
    (note(static_cast<u64>(numbers)), ...);
  }
  void specialise_on_text(std::string_view text);

  /// Traces `body`, without bounds checks, unless an equal call did so before.
  void launch(const Stream& stream, const Grid& grid, u32 group_size, detail::FunctionRef<void()> body);

 private:
  void note(u64 number);
  u32 add(const Argument& argument, Parameter parameter);

  std::string name_;
  std::string key_;
  std::vector<Parameter> parameters_;
  std::vector<Argument> arguments_;
};

}  // namespace reprise::primitives
