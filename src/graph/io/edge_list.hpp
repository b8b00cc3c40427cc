#pragma once

#include "graph/graph_state.hpp"
#include "graph/io/line_reader.hpp"

namespace reprise::graph {

/// The directed graph of a whitespace edge list. Throws `bad_file`.
detail::GraphState read_edge_list(LineReader& lines);

}  // namespace reprise::graph
