#pragma once

#include <functional>
#include <optional>

#include "graph/run/run.hpp"
#include "graph/sums/tiled_rows.hpp"

namespace reprise::graph {

/// What a predecessor's value is multiplied by. With weights, parallel edges add up, and in a graph without any each
/// counts for 1.
enum class ArcWeights : u8 {
  none,
  given,
  /// The arc's share of all the weight that leaves the predecessor.
  shares,
};

/// One process's part of the tiles of a graph that several hold.
struct SomeTiles {
  /// The layout is the whole graph's, but for its tiles, whose rows are elements of `own_sums`.
  TiledRows rows;
  /// With `ArcWeights::shares`.
  std::optional<HostArray> weights = {};
  std::vector<u32> divisors = {};
  Buffer<f32> own_sums = {};
  /// Stores the sum of every piece and row, given `own_sums` in every process.
  std::function<void(const Stream&, const Buffer<f32>&)> gather = {};
};

/// A graph's incoming arcs on a device, for adding up a value over each node's distinct predecessors. Values are
/// numbered by row and not by node. The order of adding depends only on the graph, the windows and the device.
class IncomingSums {
 public:
  /// With `out`, this is for the reverse graph: sums are over successors, and rows have other numbers.
  IncomingSums(const Run& run, ArcWeights weights, Orientation orientation = Orientation::in);
  /// The graph of `run` needs only the nodes.
  IncomingSums(const Run& run, SomeTiles some);

  /// The sum of `values` over each row. The result ends with the last row that has an arc.
  [[nodiscard]] Buffer<const f32> operator()(const Stream& stream, const Buffer<const f32>& values,
                                             Bounds bounds = Bounds::on) const;
  /// No sum may follow.
  void drop_arcs() { entries_ = weights_ = {}; }
  /// Whether each sum uploads the arcs again or meets other processes, and so cannot be recorded.
  [[nodiscard]] bool is_streamed() const noexcept {
    return entries_.is_streamed() || weights_.is_streamed() || gather_;
  }

  [[nodiscard]] const Run& run() const noexcept { return run_; }
  [[nodiscard]] const RowLayout& rows() const noexcept { return *rows_; }
  /// Uploaded when it is first asked for.
  [[nodiscard]] Buffer<const u32> row_of_node() const;
  /// For each row, the number of rows that it is in. With `shares`, 1 if any weight leaves it and otherwise 0.
  [[nodiscard]] const std::vector<u32>& divisors() const noexcept { return *divisors_; }
  [[nodiscard]] const Buffer<const u32>& resident_divisors() const noexcept { return resident_divisors_; }

 private:
  /// What the snapshot knows this orientation's `what` by.
  [[nodiscard]] std::string name_of(std::string_view what) const;
  void place(detail::FunctionRef<const TiledRows&()> tiled, ArcWeights weights,
             detail::FunctionRef<HostArray()> tiled_weights);
  void sum_windows(const Stream& stream, const Buffer<const f32>& values, const Buffer<f32>& sums) const;

  Run run_;
  Orientation orientation_;
  std::shared_ptr<const RowLayout> rows_;
  std::shared_ptr<const std::vector<u32>> divisors_;
  Buffer<const u32> resident_divisors_;
  Buffer<const Tile> tiles_;
  PlacedArray entries_;
  PlacedArray weights_;
  Buffer<const Tile> hub_tiles_;
  Buffer<const u32> hub_entries_;
  Buffer<f32> own_sums_;
  std::function<void(const Stream&, const Buffer<f32>&)> gather_;
};

}  // namespace reprise::graph
