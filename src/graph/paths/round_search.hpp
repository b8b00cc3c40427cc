#pragma once

// Shortest distances for any weights, by Bellman and Ford's rounds over the items that the last round improved. A round
// reads only what the last one left, so its outcome does not depend on timing.
//
// Sums round upwards. Going round a cycle then gains only if its weights really add up to less than zero, and so any
// cycle among the parents is negative. There is one after as many rounds as nodes at the latest, and mostly much
// sooner.

#include "graph/paths/search_shape.hpp"
#include "graph/run/device_loop.hpp"

namespace reprise::graph {

class RoundSearch {
 public:
  struct State {
    u32 round;
    /// The frontier lies in the half of the queue that the parity of `round` names.
    u32 begin;
    u32 end;
    u32 has_overflowed;
  };

  /// `arcs` have weights. `sources` is to have a node or `kNone` for each slot.
  RoundSearch(const Run& run, const SearchShape& shape, const DeviceCsr& arcs, const Buffer<const u32>& sources,
              bool reports_progress);

  /// Searches from what `sources` holds now. If it meets a negative cycle it gives its nodes, from the lowest along the
  /// view's arcs, and the distances mean nothing. Throws `too_large` for a distance past the range of `f32`.
  [[nodiscard]] std::vector<u32> run() const;
  /// Those of the first items, as many as `distances` has room for.
  void copy_distances(const Buffer<f32>& distances) const;
  [[nodiscard]] const Buffer<u32>& parents() const noexcept { return parents_; }

 private:
  Run run_;
  u32 node_count_;
  bool reports_progress_;
  Buffer<State> state_;
  Buffer<u32> keys_;
  Buffer<u32> parents_;
  DeviceLoop::Commands start_;
  std::optional<DeviceLoop> loop_;
};

}  // namespace reprise::graph
