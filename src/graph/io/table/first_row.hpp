#pragma once

#include "graph/io/table/layout.hpp"
#include "graph/snapshot/edge_set.hpp"

namespace reprise::graph {

/// Judges a first row that only the whole table can explain. One that counts the nodes and edges is taken out of `set`,
/// and one that is still in doubt is `bad_file`.
void settle_first_row(EdgeSet& set, const TableLayout& layout, const FileErrors& errors);

/// Whether a first row of counts leaves `settle_first_row` anything to judge, in a table of so many edges.
bool may_count_edges(const TableLayout& layout, u64 edge_count);

}  // namespace reprise::graph
