#pragma once

// Some files that are no lists of edges would pass for one, by their first two columns.

#include "graph/io/table/sample.hpp"

namespace reprise::graph {

/// For rows with no header. Throws `bad_file` if they look like a dense matrix, like lists of neighbours after a colon,
/// like tuples, or like edges with an arrow or a relation between their ends.
void refuse_other_shapes(std::span<const SampleRow> rows, const FileErrors& errors);

/// For rows between blanks with no header. In `New York Los Angeles`, the words after the second may be labels or
/// parts of the ids. Empty if no row leaves that doubt.
std::string warning_of_cut_ids(std::span<const SampleRow> rows, const FileErrors& errors);

/// Whether a bracket opens `id` and does not close in it, as where `(0, 1)` was cut at its comma or its blank.
bool is_cut_tuple(Text id);

}  // namespace reprise::graph
