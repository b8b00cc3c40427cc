#pragma once

// Some files that are no lists of edges would pass for one, by their first two columns.

#include "graph/io/table/sample.hpp"

namespace reprise::graph {

/// For rows with no header. Throws `bad_file` if they look like a dense matrix, like lists of neighbours after a colon,
/// or like edges with an arrow or a relation between their ends.
void refuse_other_shapes(std::span<const SampleRow> rows, const FileErrors& errors);

}  // namespace reprise::graph
