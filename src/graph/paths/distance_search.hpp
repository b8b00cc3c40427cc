#pragma once

#include <optional>

#include "graph/paths/bucket_search.hpp"
#include "graph/paths/level_search.hpp"

namespace reprise::graph {

/// Distances as `f32`, by buckets where weights count, which must not be negative, and otherwise by levels.
class DistanceSearch {
 public:
  /// The arrays that it needs.
  static SearchArcs arcs_for(const Run& run, Orientation orientation, bool uses_weights);

  /// `sources` is to have a node or `kNone` for each slot.
  DistanceSearch(const Run& run, const SearchShape& shape, const SearchArcs& arcs, const Buffer<const u32>& sources,
                 bool reports_progress);

  /// Searches from what `sources` holds now, and gives as many items' distances as there is room for.
  void run(const Buffer<f32>& distances) const;
  /// After `run`, a second search over the arcs of the shortest paths gives each item's parent.
  [[nodiscard]] Buffer<u32> find_parents() const;

 private:
  Run run_;
  SearchShape shape_;
  SearchArcs arcs_;
  Buffer<const u32> sources_;
  std::optional<BucketSearch> buckets_;
  Buffer<u32> depths_;
  std::optional<DeviceLoop> levels_;
};

}  // namespace reprise::graph
