#pragma once

// The one-invocation kernel that enters a loop and ends each of its turns.

#include "ir/kernel.hpp"

namespace reprise::detail {

/// The u32 elements of a loop's state.
enum LoopState : u8 {
  kLoopGo,
  /// All ones after an odd number of turns, and otherwise zero: the count of the copies back, before their cap.
  kLoopOdd,
  kLoopStateSize,
};

enum LoopMode : u8 { kLoopEnters = 1, kLoopHasFlag = 2, kLoopFailsAtCap = 4 };

/// The site with which a loop reports that it reached its cap. The report's first word is the turns taken.
inline constexpr u32 kNotConvergedSite = 0x7fffffff;

/// Where some of the control kernel's arguments start, among its words.
enum ControlWord : u8 { kStateWord = 0, kFlagWord = 2, kTurnsWord = 4, kFirstPairWord = 15 };

/// Takes the buffers `state`, `flag`, `turns`, `table`, `claim` and `report`; then `max_turns` and the `LoopMode` bits
/// as u32, and the report's site word. Then, all u64, `(first address, second address, bytes)` for each of `pairs`, and
/// `(table index, address)` for each of `addresses`. It stores each address at its index, and unless it enters the
/// loop, first moves one that lies in a buffer of a pair to the same place in the other.
ir::Kernel loop_control_kernel(u32 pairs, u32 addresses);

}  // namespace reprise::detail
