#pragma once

#include <reprise/graph.hpp>
#include <reprise/stream.hpp>

#include <optional>
#include <vector>

namespace reprise::graph {

/// The stages of `pagerank`, apart, so that each can be timed.
class PageRankSolver {
 public:
  /// What the device keeps between iterations, beside each node's own rank and share.
  struct Totals {
    /// What the next iteration adds to every node's rank.
    f32 spread;
    /// The rank of each node without arcs.
    f32 isolated_rank;
    /// The L1 norm of the last iteration's change.
    f32 change;
    u32 iterations;
  };

  /// Arranges the arcs, uploads them and records the loop. The graph has a node, and the options are valid.
  PageRankSolver(const Stream& stream, const Graph& graph, const PageRankOptions& options, Bounds bounds = Bounds::on);

  /// Replays the loop, from equal ranks, and waits for it.
  Totals solve() const;
  /// After `solve`: one for each node.
  [[nodiscard]] std::vector<f32> ranks() const;

 private:
  Stream stream_;
  std::vector<u32> row_of_node_;
  Buffer<f32> ranks_;
  Buffer<Totals> totals_;
  std::optional<Recording<>> loop_;
};

}  // namespace reprise::graph
