#pragma once

// The host's side of `IncomingSums`.

#include <reprise/graph/snapshot.hpp>

#include "graph/snapshot/host_array.hpp"
#include "graph/sums/tiling.hpp"

namespace reprise::graph {

/// 32 steps. A longer piece would hold up the launch, round more, and at last meet lavapipe's limit on loops.
inline constexpr u32 kPieceLength = 32 * kEntriesPerStep;

/// Rows are numbered as in `IncomingArcs`. The first, the hubs, are too long for one group each. They are cut into
/// pieces, which are tiled ahead of the rows, and whose sums a second pass adds.
struct RowLayout {
  /// `out` for the reverse graph.
  Orientation orientation = Orientation::in;
  std::vector<u32> row_of_node;
  std::vector<u32> lengths;
  /// The number of rows that each row is in.
  std::vector<u32> out_degrees;
  std::vector<Tile> tiles;
  u32 hub_count = 0;
  u32 piece_count = 0;
  /// Up to the last row with an arc in, and up to the last with any arc.
  u32 row_count = 0;
  u32 linked_count = 0;
};

struct TiledRows {
  RowLayout layout;
  HostArray entries;
  HostArray hub_tiles;
  HostArray hub_entries;
};

/// All that follows from the rows' lengths and degrees: it has no `entries`, and its layout no `tiles`.
TiledRows lay_out_rows(RowLayout layout);

TiledRows tile_incoming_rows(const Graph& graph, Orientation orientation);

/// Whether some entry stands for several edges.
bool merges_edges(const Graph& graph, const RowLayout& layout);

/// For each row, the weight of all the arcs that leave it.
std::vector<f64> sum_out_weights(const Graph& graph, const RowLayout& layout);

/// A weight for each of the entries, divided by its source's element of `out_weights` if that is given.
HostArray tile_weights(const Graph& graph, const RowLayout& layout, const std::vector<f64>* out_weights);

}  // namespace reprise::graph
