#pragma once

#include "tensor/planning/graph.hpp"

namespace reprise::lazy {

/// Readies a graph for fusing. It drops the ops whose results nothing can see, copies a value that is assigned to the
/// array that it views, and does a reduction of too few rows to fill a device in two stages.
void prepare(Graph& graph);

}  // namespace reprise::lazy
