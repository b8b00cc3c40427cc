#pragma once

#include "graph/io/text/decimals.hpp"
#include "graph/io/text/text_file.hpp"
#include "graph/snapshot/edge_set.hpp"

namespace reprise::graph {

/// The edges of a format that counts its nodes from 1 and declares how many there are. Nothing is allocated on a
/// header's word. Each call refuses the line that the file last gave.
class NumberedEdges {
 public:
  /// The file's last line declares these two counts.
  NumberedEdges(const TextFile& file, const ReadOptions& options, Text node_count, Text edge_count);

  [[nodiscard]] u64 declared_edges() const noexcept { return declared_edges_; }
  [[nodiscard]] EdgeSet& set() noexcept { return set_; }

  [[nodiscard]] u32 node(Text word) const;
  /// An empty `weight` is none, which is 1 if other edges have one.
  void add(Edge edge, Text weight = {});
  /// Refuses the header, for a file with `found` edges.
  [[noreturn]] void refuse_count(u64 found, Text advice = {}) const;
  [[nodiscard]] Graph finish(Direction direction, Columns columns = {}) &&;

 private:
  const TextFile& file_;
  const ReadOptions& options_;
  u64 header_line_;
  u64 declared_edges_ = 0;
  Decimals decimals_;
  EdgeSet set_{.first_id = 1};
};

}  // namespace reprise::graph
