#pragma once

#include "graph/io/line_reader.hpp"
#include "graph/snapshot/edge_set.hpp"

namespace reprise::graph {

/// The directed graph of a whitespace edge list. Throws `bad_file`.
EdgeSet read_edge_list(LineReader& lines);

}  // namespace reprise::graph
