#pragma once

#include <reprise/graph/run.hpp>

namespace reprise::graph {

struct ReadOptions {
  /// With none, what the file declares. An edge list declares nothing, and is directed.
  std::optional<Direction> direction;
  bool with_weights = true;
  bool with_columns = true;
  std::function<void(const Progress&)> progress = {};
  std::stop_token stop = {};
};

/// Reads an edge list, or standard input for `-`: two ids a line between blanks, then any further columns, which are
/// ignored. Nodes are numbered as they first appear. Throws `bad_file`, with the line, for a file that is broken,
/// ambiguous, in another format or without edges.
Graph read(const std::string& path, const ReadOptions& options = {});

}  // namespace reprise::graph
