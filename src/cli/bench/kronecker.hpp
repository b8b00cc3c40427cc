#pragma once

#include <reprise/graph.hpp>

namespace reprise::cli {

/// The undirected Graph500 graph of 2^scale nodes: 16 edges a node, labels shuffled. The same each time.
graph::Graph kronecker(u32 scale);

}  // namespace reprise::cli
