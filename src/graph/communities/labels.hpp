#pragma once

// A label for each node, each less than the number of nodes.

#include <reprise/stream.hpp>

namespace reprise::graph {

/// 0, 1, 2 and so on.
Buffer<u32> own_labels(const Stream& stream, u64 node_count);

/// Replaces each of `labels` with its element of `table`.
void relabel(const Stream& stream, const Buffer<u32>& labels, const Buffer<const u32>& table);

struct Numbering {
  /// For each node, its label's number.
  Buffer<u32> communities;
  u32 count = 0;
};

/// Numbers the labels in the order of their first nodes. It waits for the device.
Numbering number_communities(const Stream& stream, const Buffer<const u32>& labels);

}  // namespace reprise::graph
