#pragma once

#include "backends/host/host_backend.hpp"
#include "ir/kernel.hpp"

namespace reprise::reference {

class ShadowMemory;

inline constexpr u32 kSubgroupSize = 16;

/// What memory holds before it is written: a NaN in every float type, and far out of range as an index.
inline constexpr u64 kPoison = 0xfffb'fffb'fffb'fffb;

/// Runs a lowered kernel one group at a time, and each instruction for all of the group that reaches it.
///
/// It throws on what would hang or corrupt a GPU and is the library's own mistake: a barrier or a subgroup operation
/// that only some invocations reach, or an access that a bounds check should have stopped. With `Bounds::off` such an
/// access touches nothing.
class InterpretedProgram final : public host::HostProgram {
 public:
  /// With a `shadow`, in checked mode, it looks for data races and uses of unwritten memory.
  explicit InterpretedProgram(ir::Kernel kernel, const ShadowMemory* shadow = nullptr);

  void run(detail::QueueIndex queue, const detail::LaunchGrid& grid, std::span<const u64> arguments,
           const std::atomic<bool>& is_cancelled) const override;
  void forget(detail::Address address, u64 size_bytes) const override;

 private:
  ir::Kernel kernel_;
  const ShadowMemory* shadow_;
  /// The instructions, taken out of the kernel's body, whose results are the same in every group of a launch.
  ir::Block once_;
};

}  // namespace reprise::reference
