#pragma once

// Brandes's dependencies (2001): how many of the shortest paths from a source pass each node. A search puts the items
// in levels, a sweep down the levels counts paths, and a sweep back up shares them out.

#include <optional>

#include "graph/paths/bucket_search.hpp"
#include "graph/paths/level_search.hpp"
#include "graph/paths/path_count.hpp"

namespace reprise::graph {

/// Paths with weights grow at every arc: see `extend`.
inline constexpr u32 kLeastStepOfCountedPaths = 1;

class Dependencies {
 public:
  /// Both views are there, and have weights, which must be positive, or neither has. `sources` is to have a node or
  /// `kNone` for each slot. With `counts_ends`, a path also passes its two ends.
  Dependencies(const Run& run, const SearchShape& shape, const SearchArcs& arcs, const Buffer<const u32>& sources,
               bool counts_ends);

  /// For what `sources` holds now. Each of the results below has a value for each item.
  void run() const;

  /// Depths, or with weights the bits of distances.
  [[nodiscard]] Buffer<const u32> distances() const { return distances_; }
  /// The shortest paths from the source. These three are zero where there is none.
  [[nodiscard]] Buffer<const PathCount> counts() const { return counts_; }
  /// What each of those paths carries, for the item and all that it leads to.
  [[nodiscard]] Buffer<const PathCount> shares() const { return shares_; }
  [[nodiscard]] Buffer<const f32> dependencies() const { return dependencies_; }

 private:
  std::optional<BucketSearch> buckets_;
  std::vector<DeviceLoop> loops_;
  Buffer<const u32> distances_;
  Buffer<PathCount> counts_;
  Buffer<PathCount> shares_;
  Buffer<f32> dependencies_;
};

}  // namespace reprise::graph
