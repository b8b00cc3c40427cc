#pragma once

#include <reprise/argument.hpp>

#include <memory>
#include <span>
#include <string>

#pragma GCC visibility push(default)

namespace reprise {

class Device;

/// With `off`, an index out of range is undefined behaviour.
enum class Bounds : u8 { on, off };

/// `standard` may fuse a multiply and an add, `strict` may not, and only `fast` reorders.
enum class Math : u8 { standard, strict, fast };

/// The invocations of one group on each axis. Their product is at most `DeviceInfo::max_group_size`.
struct GroupSize {
  u32 x = 256;
  u32 y = 1;
  u32 z = 1;

  friend constexpr bool operator==(const GroupSize&, const GroupSize&) = default;
};

/// The optional last argument of a `Kernel`.
struct KernelOptions {
  GroupSize group_size = {};
  Bounds bounds = Bounds::on;
  Math math = Math::standard;
};

/// A `Kernel` whose arguments are checked at run time.
class AnyKernel {
 public:
  // A move copies, so no handle is ever empty.
  AnyKernel(const AnyKernel&) = default;
  AnyKernel& operator=(const AnyKernel&) = default;

  /// What messages and traces call the kernel.
  [[nodiscard]] const std::string& name() const noexcept;
  /// In the order of the lambda's.
  [[nodiscard]] std::span<const Parameter> parameters() const noexcept;
  /// Those that it was made with.
  [[nodiscard]] const KernelOptions& options() const noexcept;
  /// The code that `device` runs for this kernel. Throws what tracing or generating it found.
  [[nodiscard]] std::string source(const Device& device) const;

 private:
  friend struct detail::Handles;
  explicit AnyKernel(std::shared_ptr<const detail::KernelState> state) noexcept : state_(std::move(state)) {}

  std::shared_ptr<const detail::KernelState> state_;
};

/// Defined in <reprise/kernel.hpp>. `Params` are the lambda's own `Span` and `Val` types.
template <class... Params>
class Kernel;

}  // namespace reprise

#pragma GCC visibility pop
