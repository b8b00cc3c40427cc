#pragma once

#include "graph/layout/body.hpp"
#include "graph/layout/physics.hpp"

namespace reprise::graph::force {

/// The pull of edges. A node's arcs are dealt out to strands, each of which one invocation sums, so that a hub holds
/// nothing up and the order of the sum is fixed.
class Attraction {
 public:
  /// The graph has a node.
  Attraction(const Run& run, bool is_weighted);

  [[nodiscard]] const Buffer<const u32>& offsets() const noexcept { return csr_.offsets; }
  /// For each node its first strand, and then the number of strands.
  [[nodiscard]] const Buffer<const u32>& first_strands() const noexcept { return first_strands_; }
  /// One for each strand.
  [[nodiscard]] Buffer<Point> pulls(const Stream& stream, const Buffer<const Body>& bodies,
                                    const Physics& physics) const;

 private:
  DeviceCsr csr_;
  Buffer<const u32> first_strands_;
  Buffer<const u32> strand_nodes_;
};

}  // namespace reprise::graph::force
