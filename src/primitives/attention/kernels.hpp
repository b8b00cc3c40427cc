#pragma once

// The kernels of attention. Each is right for every size.

#include <optional>

#include "primitives/attention/attention.hpp"

namespace reprise::primitives {

/// Keys and values go from memory straight to registers. For a few queries, and for CPUs.
struct StreamedAttention {
  /// The queries of a group, all of which use one key head.
  u32 queries = 1;
  /// A team of this many neighbours, at most a subgroup, shares the features of a key in runs of `run`.
  u32 team_size = 1;
  u32 run = 1;
  u32 teams = 1;
  /// The keys that a team loads before it uses any.
  u32 unroll = 1;
  /// Up to this many groups share the keys, each with at least `least_share`. If several, a second launch joins them.
  u32 most_splits = 1;
  u32 least_share = 1;
  /// A group first asks for up to this many keys and values to be brought into the cache.
  u32 prefetched_keys = 0;
};

/// A group multiplies tiles of queries, keys and values.
struct TiledAttention {
  u32 queries = 0;
  u32 keys = 0;
  u32 group_size = 0;
};

/// The same, with the scores held by rows in registers, and two invocations for each query. For 16-bit floats with no
/// mask and no cap.
struct HeldAttention {
  u32 queries = 0;
  u32 keys = 0;
  /// The queries stay in registers too, which leaves all of shared memory to keys and values.
  bool holds_queries = false;
};

void launch(const Stream& stream, const Attention& problem, const HeldAttention& shape);
void launch(const Stream& stream, const Attention& problem, const StreamedAttention& shape);
void launch(const Stream& stream, const Attention& problem, const TiledAttention& shape);

/// Whether the kernel is within the limits of `device` and of tiles.
bool fits(const DeviceInfo& device, const Attention& problem, const StreamedAttention& shape);
bool fits(const DeviceInfo& device, const Attention& problem, const TiledAttention& shape);
bool fits(const DeviceInfo& device, const Attention& problem, const HeldAttention& shape);

/// The shapes that suit the typical sizes. There is no tiled one for few queries, off a GPU, or where none fits.
StreamedAttention streamed_shape(const DeviceInfo& device, const Attention& problem);
std::optional<TiledAttention> tiled_shape(const DeviceInfo& device, const Attention& problem);
std::optional<HeldAttention> held_shape(const DeviceInfo& device, const Attention& problem);

}  // namespace reprise::primitives
