#pragma once

// From IR to a CUDA C++ kernel, and the one parameter through which such a kernel is launched.
//
// A kernel is launched with any number of blocks on one axis, and they stride over the groups that its counts ask for.
// So no count is too large for the driver, and none need be known when the launch is made.

#include "backends/cuda/nvrtc.hpp"
#include "backends/cuda/tiles/lower_tiles.hpp"
#include "ir/kernel.hpp"
#include "runtime/backend.hpp"

namespace reprise::cuda {

/// A kernel's parameters may fill 32,764 bytes, and a buffer takes two words.
inline constexpr u32 kMaxArgumentWords = 4000;

/// The start of an eager launch's parameter. The argument words follow.
struct EagerHeader {
  u64 counts[3];
  u64 count_address;
  u32 counts_groups;
  u32 zero = 0;
};

inline constexpr detail::Slot kNoSlot = ~detail::Slot{0};

/// The start of a replayed launch's parameter. A slot for each argument word follows.
struct ReplayedHeader {
  detail::Address table;
  /// For `Use::loop_control`: the graph's condition, and the slot that holds the address of its next value.
  u64 condition = 0;
  detail::Slot go_address = kNoSlot;
  detail::Slot counts[3];
  detail::Slot count_address;
  u32 counts_groups;
  u32 zero = 0;
  /// No launch that may still be running writes any of the kernel's `early_buffers`.
  u32 loads_early = 0;
};

struct KernelSource {
  Source source;
  /// All of a kernel's shared memory is dynamic, so the launch gives its size.
  u32 shared_bytes = 0;
  /// The parameters, in order, that it can start to read before the launches that it follows have ended.
  std::vector<u32> early_buffers = {};
};

/// Replays are native graphs, or for tools that cannot follow those, one launch after another.
enum class Replays : u8 { as_graphs, in_steps };

/// `kernel` is lowered, and may have kept its tiles. Throws `too_large` past `kMaxArgumentWords`.
KernelSource generate(const ir::Kernel& kernel, detail::Variant variant, Architecture target,
                      Replays replays = Replays::as_graphs, WarpGroups warp_groups = WarpGroups::off);

/// Whether a kernel can start while the one before it is still running: programmatic dependent launch.
constexpr bool can_overlap_launches(Architecture target) { return target >= 90; }

}  // namespace reprise::cuda
