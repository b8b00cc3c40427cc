#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The formats that `read` knows.
enum class Format : u8 {
  /// Ids between blanks, as from SNAP, KONECT and Graphalytics.
  edge_list,
  /// Between commas, semicolons or bars.
  csv,
  tsv,
  /// On each line a node, and then the nodes that it points to.
  adjacency_list,
  matrix_market,
  metis,
  dimacs,
  gml,
  graphml,
};

/// What stands before the fraction in the numbers of a table.
enum class DecimalMark : u8 { point, comma };

/// What is left empty is found from the file, which is refused if it leaves a doubt. Messages name these options by
/// their flags in the `reprise` command, as in `--source-column`.
struct ReadOptions {
  /// A file that declares none is directed.
  std::optional<Direction> direction = {};
  std::optional<Format> format = {};
  /// Each is a name in any letter case, or a position from 1. In GML and GraphML the last names an attribute.
  std::string source_column = {};
  std::string target_column = {};
  std::string weight_column = {};
  /// Whether a table starts with a line that is no edge: the columns' names, or the numbers of nodes and edges.
  std::optional<bool> has_header = {};
  /// If given, the other mark may stand between thousands.
  std::optional<DecimalMark> decimal_mark = {};
  /// What is left out takes no memory and is not checked.
  bool with_weights = true;
  bool with_columns = true;
  /// Told of what is read as written but may be a slip, such as the ids `Boston` and `boston` in one table.
  std::function<void(const std::string&)> on_warning = {};
  /// As in `RunOptions`. Progress is in bytes of the file.
  std::function<void(const Progress&)> progress = {};
  std::stop_token stop = {};
};

/// Reads a file, or standard input for `-`, plain or packed by gzip or zstd. Nodes are numbered as they first appear,
/// or as the format numbers them. Throws `bad_file`, with the line, for a file that is broken or ambiguous.
Graph read(const std::string& path, const ReadOptions& options = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
