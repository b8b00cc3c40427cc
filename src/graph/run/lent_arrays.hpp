#pragma once

#include <vector>

#include "graph/run/run.hpp"

namespace reprise::graph {

/// `run.place`, for arrays that serve one run and own their elements. Unless the run has limits, a CPU reads them where
/// they are: an upload would hold them three times over.
std::vector<PlacedArray> lend_or_place(const Run& run, const std::vector<ArrayRequest>& requests);

}  // namespace reprise::graph
