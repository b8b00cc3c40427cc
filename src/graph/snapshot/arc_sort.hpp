#pragma once

// Sorts a graph's arcs into rows on all cores, by counting.

#include <reprise/detail/function_ref.hpp>

#include <span>
#include <utility>
#include <vector>

#include "graph/snapshot/edge_set.hpp"
#include "graph/snapshot/host_array.hpp"

namespace reprise::graph {

/// For `for_each_block` over rows. Small, since a few rows may hold most of the arcs.
inline constexpr u64 kRowsPerBlock = 256;

/// Two passes over the edges: one counts each node's arcs, and one gives each arc its place.
class ArcSort {
 public:
  struct Arc {
    u32 neighbour;
    u32 row;
  };
  /// Gets a batch of arcs, the edge of the first, and for each row the place of its next arc, to advance.
  using Visit = detail::FunctionRef<void(std::span<Arc> arcs, u64 first_edge, u32* places)>;

  /// Counts. With `both`, each edge is two adjacent arcs, a self-loop too. Throws `too_large` past 2^32 - 1 arcs.
  ArcSort(const EdgeSet& edges, Orientation orientation);

  /// The arcs that each node has.
  [[nodiscard]] std::vector<u32> counts() const;
  /// Visits every arc once, on many threads. A row gets its places in the order of the edges, from `start_of(node)`.
  void place(detail::FunctionRef<u32(u32)> start_of, Visit visit) &&;
  /// Leaves the second arc of each self-loop out of the counts, for a visitor that skips it.
  void count_self_loops_once();

 private:
  void for_each_batch(Visit visit);

  const EdgeSet& edges_;
  Orientation orientation_;
  u64 edges_per_part_;
  // A counter for each node and each part of the edges. Threads then need no atomics, which would make them wait for
  // one cache miss at a time.
  std::vector<LargeArray> counters_;
};

/// The offsets and the neighbours of a view.
std::pair<HostArray, HostArray> sort_neighbours(const EdgeSet& edges, Orientation orientation);
/// The edge of each arc of a view.
HostArray sort_edges(const EdgeSet& edges, Orientation orientation);

/// Sorts values that are all less than `limit`.
void sort_below(u32 limit, std::span<u32> values, std::vector<u32>& scratch);
/// Each node's place if they are sorted by falling degree, and nodes of one degree keep their order.
std::vector<u32> number_by_falling(std::span<const u32> degrees);

}  // namespace reprise::graph
