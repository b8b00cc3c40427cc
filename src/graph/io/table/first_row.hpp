#pragma once

#include "graph/io/table/layout.hpp"
#include "graph/snapshot/edge_set.hpp"

namespace reprise::graph {

/// Judges a first row that only the whole table can explain. One that counts the nodes and edges is taken out of `set`,
/// and one that is still in doubt is `bad_file`.
void settle_first_row(EdgeSet& set, const TableLayout& layout, const FileErrors& errors);

}  // namespace reprise::graph
