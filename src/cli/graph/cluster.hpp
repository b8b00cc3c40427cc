#pragma once

// `--distributed`. The `reprise` command does not link MPI, so it hands over to `reprise-distributed`, which is the
// same program with `src/distributed/` in place of `cluster_handover.cpp`.

#include <reprise/graph/bfs.hpp>
#include <reprise/graph/components.hpp>
#include <reprise/graph/pagerank.hpp>
#include <reprise/graph/read.hpp>

#include <memory>
#include <optional>
#include <string>

#include "cli/commands.hpp"

namespace reprise::cli {

/// All the ranks, as rank 0 sees them. It reads one graph, and runs one algorithm on it.
class Cluster {
 public:
  virtual ~Cluster() = default;

  [[nodiscard]] virtual Device device() const = 0;
  /// Gives the nodes, with no edges and perhaps without their ids. These four then speak of the whole graph.
  virtual graph::Graph read() = 0;
  [[nodiscard]] virtual u64 edge_count() const = 0;
  [[nodiscard]] virtual bool is_weighted() const = 0;
  virtual std::optional<u32> find(const std::string& id) = 0;
  virtual std::string id(u32 node) = 0;

  virtual graph::PageRank pagerank(const graph::PageRankOptions& options) = 0;
  virtual graph::Components components(const graph::ComponentsOptions& options) = 0;
  virtual graph::Bfs bfs(u32 source, const graph::BfsOptions& options) = 0;

  /// After the algorithm: the nodes with their ids. It may close the device, to make room for them.
  virtual graph::Graph named_nodes() = 0;
};

/// Returns only in the program that has MPI. Call it before any thread starts or signal is blocked.
void enter_distributed_program();

/// On any other rank than 0, it does that rank's part and then gives null. The arguments outlive the result.
std::unique_ptr<Cluster> join_cluster(const DeviceArguments& device, const std::string& file,
                                      const graph::ReadOptions& read, const graph::RunOptions& run);

}  // namespace reprise::cli
