#pragma once

#include "distributed/share.hpp"
#include "graph/large_array.hpp"

namespace reprise::distributed {

/// `graph::IncomingArcs`, with row `r` on rank `r % size`. Rows fall in length, so that deals the arcs evenly.
class DealtRows {
 public:
  /// Throws `too_large` for a node with 2^32 arcs in, or a rank with that many.
  DealtRows(const Ranks& ranks, Share share, bool with_weights);

  /// For one of this rank's rows: its distinct predecessors in order, and the share of each one's weight that it gets,
  /// as the bits of an `f32`.
  [[nodiscard]] std::span<const u32> sources(u32 row) const { return {sources_.get() + start_of(row), length_of(row)}; }
  [[nodiscard]] std::span<const u32> weights(u32 row) const { return {weights_.get() + start_of(row), length_of(row)}; }
  void drop_sources() { sources_.reset(); }
  void drop_weights() { weights_.reset(); }

  /// These are of the whole graph. The last is empty without weights.
  std::vector<u32> row_of_node;
  std::vector<u32> lengths;
  std::vector<u32> out_degrees;
  std::vector<f64> out_weights;

 private:
  [[nodiscard]] u32 start_of(u32 row) const { return starts_[row / ranks_.size()]; }
  [[nodiscard]] u32 length_of(u32 row) const { return own_lengths_[row / ranks_.size()]; }
  void number_rows(const Share& share);
  template <class Arc>
  void collect_arcs(const Share& share);
  void merge_plain_row(u32 row, std::span<u32> sources, std::vector<u32>& scratch);
  void merge_weighted_row(u32 row, std::span<u32> sources);

  const Ranks& ranks_;
  std::vector<u32> starts_;
  std::vector<u32> own_lengths_;
  graph::LargeArray sources_;
  graph::LargeArray weights_;
};

}  // namespace reprise::distributed
