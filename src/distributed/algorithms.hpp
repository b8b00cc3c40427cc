#pragma once

// All ranks call each of these, with the same options, and give up their share to it. Rank 0 gets the result that one
// device would give.

#include <reprise/graph/bfs.hpp>
#include <reprise/graph/components.hpp>
#include <reprise/graph/pagerank.hpp>

#include "distributed/share.hpp"

namespace reprise::distributed {

graph::PageRank pagerank(const Ranks& ranks, Share share, const graph::PageRankOptions& options,
                         const graph::RunOptions& run);
/// The weak ones.
graph::Components components(const Ranks& ranks, Share share, const graph::RunOptions& run);
graph::Bfs bfs(const Ranks& ranks, Share share, u32 source, const graph::BfsOptions& options,
               const graph::RunOptions& run);

}  // namespace reprise::distributed
