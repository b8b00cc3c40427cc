#pragma once

// Any two words are an edge, so a title or a header would pass for one. This tells them apart.

#include "graph/io/table/sample.hpp"

namespace reprise::graph {

inline constexpr Text kHeaderAdvice = "say which, with --header or --no-header";

struct TableStart {
  /// The first of the sample's rows that is an edge, which may be past the last.
  std::size_t first_row = 0;
  /// The columns' names.
  const SampleRow* header = nullptr;
  /// A line of the numbers of nodes and edges, which cannot be an edge.
  const SampleRow* counts = nullptr;
  /// These two say that the first row is read as an edge, and that only the whole file can tell whether it is one.
  bool may_be_counts = false;
  bool may_be_header = false;
};

/// It points into the sample.
TableStart find_start(const Sample& sample, const ReadOptions& options, const FileErrors& errors);

/// Whether the rows have a number in this column, and nothing else.
bool is_numeric_column(std::span<const SampleRow> rows, std::size_t column);

}  // namespace reprise::graph
