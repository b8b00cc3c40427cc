#pragma once

// A launch's grid, as both `vkCmdDispatchIndirect` and the kernel read it.
//
// A grid past the device's limits is folded. Its groups are numbered by joining the bits of their three ids, with x
// lowest, and the dispatch splits that number again at fixed widths. Groups that fall outside the grid end at once.

#include <array>

#include "backends/vulkan/features.hpp"
#include "runtime/plan.hpp"

namespace reprise::vulkan {

/// The widths of a folded dispatch's first two axes. The first is narrow, since its last row runs whole.
inline constexpr u32 kFoldBitsX = 12;
inline constexpr u32 kFoldBitsY = 15;

/// The words of a `GridRecord`.
enum GridWord : u8 {
  kGridDispatchXY,  ///< With the next, a `VkDispatchIndirectCommand`.
  kGridDispatchZ,
  /// Zero unless folded. Then 2, with the number of bits of the x and y ids in the second and third bytes.
  kGridFold,
  kGridInvocations,  ///< Three words, one for each axis.
  // The rest let the device shorten the first axis.
  kGridGroupsBeforeLastRow = kGridInvocations + 3,
  kGridUnitAndGroupSize,  ///< Invocations in a unit of the count, and in the high half, in a group's first axis.
  kGridWords,
};

using GridRecord = std::array<u64, kGridWords>;

/// One group of any size.
inline constexpr GridRecord kOneGroup{1 | u64{1} << 32U, 1, 0, ~u32{0}, ~u32{0}, ~u32{0}};

/// Any count may be zero. Throws `too_large` for a grid that even folding cannot fit.
GridRecord make_grid_record(detail::GridUnit unit, std::array<u64, 3> counts, bool is_counted_on_device,
                            GroupSize group_size, const Features& features);

}  // namespace reprise::vulkan
