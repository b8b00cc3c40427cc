#pragma once

// Which algorithms suit a device, and the primitives with that choice as an argument, so that tests can try each.

#include <reprise/primitives.hpp>

#include <limits>

#include "primitives/any_kernels.hpp"

namespace reprise::primitives {

enum class Passes : u8 {
  one,      ///< Groups wait for the results of those that started before them.
  several,  ///< No group waits: one launch sums up each group's elements for the next launch.
  serial,   ///< The same, with groups of one invocation, which a CPU runs as a plain loop.
};

struct Method {
  Passes passes;
  u32 subgroup_size;
  u32 shared_bytes;
  /// Enough groups to keep the device busy.
  u32 full_groups;
  /// Caps `TileShape::items`. Tests lower it, to reach many tiles with few elements.
  u32 most_items = std::numeric_limits<u32>::max();

  /// A group of several subgroups, whatever `passes` is.
  [[nodiscard]] TileShape group_shape(u32 items) const;
  /// That, or for `serial` one invocation with `serial_items`.
  [[nodiscard]] TileShape shape(u32 items, u32 serial_items) const;
};

Method method_for(const DeviceInfo& device);

enum class ScanKind : u8 { inclusive, exclusive };
void scan(const Stream& stream, const Method& method, ScanKind kind, const AnyBuffer& values, const AnyBuffer& results,
          const ScanOptions& options);

/// What moves with a key, or is kept by `compact`.
enum class Payload : u8 { none, values, indices };
void sort(const Stream& stream, const Method& method, Payload payload, const AnyBuffer& keys, const AnyBuffer& values,
          const AnyBuffer& sorted_keys, const AnyBuffer& sorted_values, const SortOptions& options);
void compact(const Stream& stream, const Method& method, Payload payload, const AnyBuffer& values,
             const AnyBuffer& keep, const AnyBuffer& kept, const AnyBuffer& kept_count, const AnyBuffer& count);

}  // namespace reprise::primitives
