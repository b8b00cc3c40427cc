#pragma once

#include "graph/run/run.hpp"

namespace reprise::graph {

/// For each node of a directed graph that has some, the least node of its strong component.
Buffer<u32> label_strong_components(const Run& run);

}  // namespace reprise::graph
