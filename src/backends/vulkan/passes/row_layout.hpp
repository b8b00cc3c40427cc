#pragma once

// Vulkan does not say which lane holds which element of a matrix. NVIDIA's units give a lane those of `ir::RowLayout`,
// but nothing promises that, so a kernel that needs it looks for itself.

#include "backends/vulkan/features.hpp"
#include "ir/kernel.hpp"

namespace reprise::vulkan {

/// Those units have all four of a lane's upper row first. This turns the number of an element in either order into its
/// number in the other.
constexpr u32 in_other_order(u32 held) { return (held & ~6U) | (held & 2U) << 1U | (held & 4U) >> 1U; }

/// Whether the sizes allow it.
bool may_hold_by_rows(const MatrixUnits& units, u32 subgroup_size);
bool multiplies_by_rows(const ir::Kernel& kernel);

/// Makes `kernel` run the body of `original`, whose tiles are yet to be expanded, unless the units have that layout.
/// Array `table` will hold 0, 1, 2 and so on, for the elements of one matrix of sums.
void check_row_layout(ir::Kernel& kernel, ir::Kernel original, u32 table);

}  // namespace reprise::vulkan
