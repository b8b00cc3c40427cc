#pragma once

#include <reprise/graph/snapshot.hpp>

#include <span>
#include <vector>

#include "graph/large_array.hpp"

namespace reprise::graph {

/// Each node's distinct predecessors, as a sorted row. Nodes are renumbered by falling in-degree, so that rows of like
/// length are neighbours and the values that are read most share cache lines. All numbers here are row numbers.
class IncomingArcs {
 public:
  /// With `out`, they are those of the reverse graph. Throws `too_large` past 2^32 - 1 arcs.
  explicit IncomingArcs(const Graph& graph, Orientation orientation = Orientation::in);

  [[nodiscard]] u32 row_count() const noexcept { return static_cast<u32>(lengths_.size()); }
  [[nodiscard]] std::span<const u32> row(u32 index) const { return {sources_.get() + starts_[index], lengths_[index]}; }
  [[nodiscard]] const std::vector<u32>& row_lengths() const noexcept { return lengths_; }
  [[nodiscard]] const std::vector<u32>& row_of_node() const noexcept { return row_of_node_; }
  /// The number of rows that each row is in.
  [[nodiscard]] std::vector<u32> out_degrees() const;

 private:
  void sort_and_merge_rows();

  bool is_symmetric_;
  std::vector<u32> row_of_node_;
  // One more than the rows. A row ends before the next starts if it had parallel arcs.
  std::vector<u32> starts_;
  std::vector<u32> lengths_;
  LargeArray sources_;
};

}  // namespace reprise::graph
