#pragma once

// The files that Graphalytics keeps beside the edges in `x.e`.

#include <reprise/graph/read.hpp>

#include "graph/snapshot/node_ids.hpp"

namespace reprise::graph {

/// `x`, if `path` is to be read as such a file.
std::optional<std::string> graphalytics_stem(const std::string& path, const ReadOptions& options);
/// From `x.v`, if there is one.
std::optional<NodeIds> read_vertices(const std::string& stem, const ReadOptions& options);
/// From a line of `x.properties` such as `graph.x.directed = false`.
std::optional<Direction> read_direction(const std::string& stem, const ReadOptions& options);

}  // namespace reprise::graph
