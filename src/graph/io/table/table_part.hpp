#pragma once

#include "graph/io/table/layout.hpp"
#include "graph/io/text/decimals.hpp"
#include "graph/snapshot/edge_set.hpp"

namespace reprise::graph {

/// Some lines of a table, of which nothing was judged that takes the whole.
struct TablePart {
  /// Edges, ids and weights. The last may end before the edges do.
  EdgeSet set;
  Decimals decimals;
  bool ends_within_quotes = false;
};

/// `lines` start on `first_line` of the table. Throws `bad_file`.
TablePart read_table_part(TextFile& lines, const ReadOptions& options, const TableLayout& layout, u64 first_line,
                          bool ends_the_table);

}  // namespace reprise::graph
