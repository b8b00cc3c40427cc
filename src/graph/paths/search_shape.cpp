#include "graph/paths/search_shape.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "base/errors.hpp"

namespace reprise::graph {
namespace {

// Two frontiers lie in one buffer, and positions are `u32`.
constexpr u64 kMostPieces = (u64{1} << 31U) - (u64{1} << 24U);
// A core's share of a step is at least 16 pieces, and a launch's first share may run before the others start.
constexpr u32 kSerialPieceBits = 7;
constexpr u32 kMostLanes = 16;
constexpr u32 kNarrowWork = 4096;
constexpr u64 kMostRoundsInSoftware = 256;

struct Appetite {
  u32 groups;
  u32 cheap_arcs;
  /// Of all slots: enough for each step to fill the device, and few enough for their values to stay in its caches.
  u64 items;
};

Appetite appetite_of(const DeviceInfo& device) {
  const u32 units = std::max(device.compute_units, 1U);
  switch (device.kind) {
    case DeviceKind::cpu: return {units * 64, units << 15U, u64{units} << 16U};
    case DeviceKind::software: return {2, 1U << 12U, 1U << 14U};
    default: return {units * 12, units << 14U, u64{units} << 15U};
  }
}

u64 items_that_fit(const Run& run) {
  const Device device = run.stream().device();
  const u64 limit_bytes = device.options().memory_limit_bytes;
  const u64 all_bytes =
      std::min(limit_bytes == 0 ? device.info().memory_bytes : limit_bytes, device.info().memory_bytes);
  const u64 free_bytes = all_bytes - std::min(all_bytes, device.memory_stats().live_bytes);
  return std::min(free_bytes, run.allowance() ? run.allowance()->left_bytes() : free_bytes) / 2 / kMostBytesPerItem;
}

}  // namespace

SearchShape::SearchShape(const Run& run, u64 arc_count, u64 source_count) {
  const Device device = run.stream().device();
  const Appetite appetite = appetite_of(device.info());
  const u32 node_count = run.graph().node_count();
  is_serial = device.info().kind == DeviceKind::cpu;
  cheap_arcs = appetite.cheap_arcs;

  const u64 most_lanes = is_serial ? 1 : std::min(kMostLanes, device.info().subgroup_size);
  const u64 lanes = std::min(std::bit_ceil(arc_count / node_count + 1), most_lanes);
  layout.lane_bits = static_cast<u32>(std::countr_zero(lanes));
  layout.piece_bits = is_serial ? kSerialPieceBits : static_cast<u32>(std::countr_zero(lanes * kMostFoundByLane));
  layout.narrow_work = kNarrowWork;

  // A node has as many pieces as the longer of its rows out and in needs.
  const u64 pieces = node_count + ((run.graph().is_directed() ? 2 * arc_count : arc_count) >> layout.piece_bits);
  if (pieces > kMostPieces) {
    throw detail::bad_argument(run.name(), "the number of nodes and pieces of long rows",
                               "at most " + std::to_string(kMostPieces), std::to_string(pieces), ErrorCode::too_large);
  }
  if (source_count > 1) {
    const u64 most = std::min({source_count, u64{kMostSlots}, appetite.items / node_count, items_that_fit(run) / pieces,
                               std::numeric_limits<u32>::max() / (arc_count + 1)});
    slots = static_cast<u32>(std::max<u64>(most, 1));
  }
  layout.node_count = node_count;
  layout.item_count = slots * node_count;
  layout.arc_count = static_cast<u32>(slots * arc_count);
  layout.most_pieces = static_cast<u32>(slots * pieces);
  const u64 useful_groups = (u64{layout.most_pieces} << layout.lane_bits) / kSearchGroupSize + 1;
  // Lavapipe allows a subgroup only so many turns of its loops.
  const u64 least_groups = device.info().kind == DeviceKind::software ? useful_groups / kMostRoundsInSoftware : 0;
  groups = static_cast<u32>(std::clamp<u64>(appetite.groups, least_groups, useful_groups));
}

}  // namespace reprise::graph
