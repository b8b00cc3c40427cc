#pragma once

#include <reprise/graph/pagerank.hpp>

#include <optional>

#include "graph/run/device_loop.hpp"
#include "graph/sums/incoming_sums.hpp"

namespace reprise::graph {

bool is_personalised(const PageRankOptions& options);

/// The stages of `pagerank`, apart, so that each can be timed.
class PageRankSolver {
 public:
  /// What the device keeps between iterations, beside each node's own rank and share.
  struct Totals {
    /// What the next iteration adds to every node's rank, or if the run is personalised to all of them together.
    f32 spread;
    /// The rank of each node without arcs.
    f32 isolated_rank;
    /// The L1 norm of the last iteration's change.
    f32 change;
    u32 iterations;
  };

  /// Arranges the arcs, uploads them and records the loop. The graph has a node, and the options are valid.
  PageRankSolver(const Stream& stream, const Graph& graph, const PageRankOptions& options, Bounds bounds = Bounds::on,
                 const RunOptions& run = {});
  /// On arcs that are arranged already.
  PageRankSolver(const IncomingSums& sums, const PageRankOptions& options, Bounds bounds = Bounds::on);

  /// Runs the loop from its start, and waits for it.
  Totals solve() const;
  /// No `solve` may follow. Arcs that no snapshot keeps then make room for the result.
  void drop_arcs();
  /// After `solve`, these two give one rank for each node.
  [[nodiscard]] std::vector<f32> ranks() const;
  [[nodiscard]] Buffer<f32> ranks_on_device() const;

 private:
  Run run_;
  IncomingSums sum_incoming_;
  Buffer<f32> ranks_;
  Buffer<Totals> totals_;
  std::optional<DeviceLoop> loop_;
};

/// On arcs that are arranged already, of a graph that has a node. The options are valid.
PageRank pagerank(IncomingSums sums, const PageRankOptions& options);

}  // namespace reprise::graph
