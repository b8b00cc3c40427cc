#include "primitives/method.hpp"

#include <algorithm>

namespace reprise::primitives {
namespace {

constexpr u32 kMostSubgroups = 8;
constexpr u32 kLargestGroup = 256;
// A CPU's threads need a few groups each, to even out their loads.
constexpr u32 kGroupsPerCore = 4;
constexpr u32 kFullGroupsOnGpu = 1024;
// Lavapipe takes seconds to compile the long tiles that suit a GPU.
constexpr u32 kItemsOnSoftwareDriver = 3;

}  // namespace

TileShape Method::group_shape(u32 items) const {
  return {std::min(kLargestGroup, kMostSubgroups * subgroup_size), subgroup_size, std::clamp(items, 1U, most_items)};
}

TileShape Method::shape(u32 items, u32 serial_items) const {
  return passes == Passes::serial ? TileShape{1, 1, std::min(serial_items, most_items)} : group_shape(items);
}

Method method_for(const DeviceInfo& device) {
  Method method{Passes::several, device.subgroup_size, device.max_shared_bytes, kFullGroupsOnGpu};
  if (device.kind == DeviceKind::cpu) {
    method.passes = Passes::serial;
    method.full_groups = device.compute_units <= 1 ? 1 : kGroupsPerCore * device.compute_units;
  } else if (device.groups_make_progress && device.subgroup_size > 1) {
    method.passes = Passes::one;
  } else if (device.kind == DeviceKind::software) {
    method.most_items = kItemsOnSoftwareDriver;
  }
  return method;
}

}  // namespace reprise::primitives
