#pragma once

#include "graph/io/table/records.hpp"
#include "graph/io/text/text_file.hpp"

namespace reprise::graph {

struct SampleRow {
  std::vector<std::string> fields;
  std::string text;
  u64 line = 0;
  u32 tabs_before_target = 0;
  bool follows_blank_line = false;
  /// Whether it is two ids and NetworkX's attributes, and so surely an edge.
  bool has_attributes = false;

  /// Empty past the last.
  [[nodiscard]] Text field(std::size_t index) const { return index < fields.size() ? fields[index] : Text(); }
};

/// The start of a table, from which its layout is found.
struct Sample {
  Dialect dialect;
  /// Without comments and empty rows.
  std::vector<SampleRow> rows;
  /// The text of the file's first comment, and the fields of the last before the rows.
  std::string first_comment;
  std::optional<SampleRow> last_comment;
};

/// Reads nothing. Throws `bad_file` if there are no rows.
Sample take_sample(TextFile& file, std::optional<Format> format);

}  // namespace reprise::graph
