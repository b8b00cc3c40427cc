#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The options of `louvain`.
struct LouvainOptions {
  /// Above 1 it favours smaller communities, and below 1 larger ones. It is finite and not negative.
  f64 resolution = 1;
  /// Stop after a level that raises the modularity by no more than this.
  f64 threshold = 1e-7;
  /// Stop after this many levels at the latest.
  std::optional<u32> max_levels = {};
  /// Use the weights, if there are any, which must be finite and not negative. Otherwise each edge weighs 1.
  bool weighted = true;
  /// Decides the order in which nodes move.
  u64 seed = 0;
};

/// The result of `louvain`.
struct Louvain {
  /// For each node its community. They are numbered from 0, in the order of their first nodes.
  Values<u32> communities;
  u32 community_count = 0;
  /// Of these communities, at the resolution given. It is 0 if the edges weigh nothing.
  f64 modularity = 0;
  /// The levels at which communities were merged.
  u32 levels = 0;
};

/// Communities of high modularity, by the Louvain method. Modularity is NetworkX's, for directed graphs too: parallel
/// edges add up, and a self-loop lies within its community. A node stays unless a move gains, and of equal moves it
/// takes the one to the lowest community. One seed gives the same result on every device. Throws `too_large` if the
/// graph does not fit the limits whole.
Louvain louvain(const Stream& stream, const Graph& graph, const LouvainOptions& options = {},
                const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
