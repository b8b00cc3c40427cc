#pragma once

// Shortest distances for weights that are not negative, by Δ-stepping (Meyer and Sanders, 2003). Items that are nearer
// than a threshold are relaxed until none improves, and then the threshold rises by a width. The distances are the one
// fixed point of the relaxation, so neither the widths nor the order of the items can change them.

#include "graph/paths/search_shape.hpp"
#include "graph/paths/weight_range.hpp"
#include "graph/run/device_loop.hpp"

namespace reprise::graph {

class BucketSearch {
 public:
  struct Options {
    /// See `extend`.
    u32 least_step = 0;
    bool reports_progress = false;
  };

  /// `arcs` have weights. `sources` is to have a node or `kNone` for each slot.
  BucketSearch(const Run& run, const SearchShape& shape, const DeviceCsr& arcs, const Buffer<const u32>& sources,
               const Options& options);

  /// Searches from what `sources` holds now. Throws `too_large` for a distance past the range of `f32`.
  void run() const;
  /// For each item: see distance_bits.hpp.
  [[nodiscard]] Buffer<const u32> distances() const { return distances_; }

 private:
  Run run_;
  WeightRange weights_;
  Buffer<u32> distances_;
  std::optional<DeviceLoop> loop_;
};

}  // namespace reprise::graph
