#include "backends/vulkan/grid_record.hpp"

#include <fmt/core.h>
#include <reprise/error.hpp>

#include <algorithm>
#include <bit>

namespace reprise::vulkan {
namespace {

constexpr u32 kMostFoldedBits = kFoldBitsX + kFoldBitsY + 15;

u64 ceil_div(u64 value, u64 divisor) { return (value + divisor - 1) / divisor; }
u64 id_bits(u64 count) { return std::bit_width(count - 1); }

}  // namespace

GridRecord make_grid_record(detail::GridUnit unit, std::array<u64, 3> counts, bool is_counted_on_device,
                            GroupSize group_size, const Features& features) {
  const bool is_groups = unit == detail::GridUnit::groups;
  // The device's count is a u32, however generous the cap.
  if (is_counted_on_device) counts[0] = std::min<u64>(counts[0], ~u32{0});
  GridRecord record{};
  record[kGridUnitAndGroupSize] = (is_groups ? group_size.x : 1) | u64{group_size.x} << 32U;
  if (std::ranges::find(counts, 0) != counts.end()) return record;

  const std::array<u64, 3> sizes{group_size.x, group_size.y, group_size.z};
  std::array<u64, 3> groups{};
  bool fits = true;
  for (u32 axis = 0; axis < 3; ++axis) {
    groups[axis] = is_groups ? counts[axis] : ceil_div(counts[axis], sizes[axis]);
    record[kGridInvocations + axis] = is_groups ? counts[axis] * sizes[axis] : counts[axis];
    fits = fits && groups[axis] <= features.max_groups[axis];
  }
  if (!fits) {
    const u64 x_bits = id_bits(groups[0]);
    const u64 y_bits = id_bits(groups[1]);
    if (x_bits + y_bits + id_bits(groups[2]) > kMostFoldedBits) {
      throw Error(ErrorCode::too_large,
                  fmt::format("launch: expected at most 2^{} groups on Vulkan, with each axis rounded up to a power of "
                              "two, received {} x {} x {}",
                              kMostFoldedBits, groups[0], groups[1], groups[2]));
    }
    record[kGridFold] = 2 | x_bits << 8U | y_bits << 16U;
    record[kGridGroupsBeforeLastRow] = ((groups[2] - 1) << y_bits | (groups[1] - 1)) << x_bits;
    const u64 total = record[kGridGroupsBeforeLastRow] + groups[0];
    const u64 rows = ceil_div(total, u64{1} << kFoldBitsX);
    groups = {std::min(total, u64{1} << kFoldBitsX), std::min(rows, u64{1} << kFoldBitsY),
              ceil_div(rows, u64{1} << kFoldBitsY)};
  }
  record[kGridDispatchXY] = groups[0] | groups[1] << 32U;
  record[kGridDispatchZ] = groups[2];
  return record;
}

}  // namespace reprise::vulkan
