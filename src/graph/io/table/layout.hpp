#pragma once

#include "graph/io/table/header.hpp"

namespace reprise::graph {

/// How to read a table's rows, as found from its start.
struct TableLayout {
  Dialect dialect;
  /// Records before this line are skipped.
  u64 first_line = 1;
  /// The header or else the first row, as which all others must be.
  SampleRow model;
  /// A row has `width` fields, but empty ones at its end may be added, or left out down to `least_width`.
  std::size_t width = 0;
  std::size_t least_width = 0;
  /// Empty without a header.
  std::vector<std::string> names;

  std::size_t source = 0;
  std::size_t target = 1;
  std::optional<std::size_t> weight;
  /// In an edge list with no header for a third column, some edges may lack it.
  bool weight_is_optional = false;
  /// The one of NetworkX's attributes that the user named as the weight. Otherwise it is empty.
  std::string weight_attribute = {};
  /// The other columns that have names and are wanted.
  std::vector<std::size_t> kept;

  /// KONECT's first line declares these. The two sides of a bipartite graph are each numbered from 1.
  std::optional<Direction> direction;
  bool is_bipartite = false;
  /// Gephi's column `Type`, if it gave the direction. Every row must then agree.
  std::optional<std::size_t> direction_column;

  /// See `TableStart`.
  std::optional<SampleRow> counts;
  bool may_be_counts = false;
  bool may_be_header = false;

  /// Whether the first edge starts with text that is no number.
  bool starts_with_a_name = false;
  /// For `on_warning`, unless it is empty.
  std::string warning = {};

  /// As in `column "cost"` or `column 3`.
  [[nodiscard]] std::string name_of(std::size_t column) const;
};

/// What a cell of Gephi's column `Type` says.
std::optional<Direction> direction_named(Text cell);

/// Reads nothing. Throws `bad_file`, with the flag that would settle it, for a table that leaves a doubt.
TableLayout find_layout(TextFile& file, const ReadOptions& options);

}  // namespace reprise::graph
