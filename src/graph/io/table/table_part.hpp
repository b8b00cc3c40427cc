#pragma once

#include <functional>

#include "graph/io/table/block.hpp"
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

/// Sets the ends of a block's edges, all of which are among its `new_ids`.
using NumberBlock = std::function<void(Block&)>;

/// `lines` start on `first_line` of the table. With `number`, the part keeps no ids, and has one block in memory at a
/// time. Throws `bad_file`.
TablePart read_table_part(TextFile& lines, const ReadOptions& options, const TableLayout& layout, u64 first_line,
                          bool ends_the_table, const NumberBlock& number);

}  // namespace reprise::graph
