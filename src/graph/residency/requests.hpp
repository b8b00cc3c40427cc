#pragma once

// What algorithms ask of a `ResidentGraph` beyond its public calls. Errors name `call`.

#include "graph/residency/residency.hpp"

namespace reprise::graph {

detail::Residency& residency_of(const ResidentGraph& resident);

/// The request for one of a graph's own arrays. The graph outlives it.
ArrayRequest request_for(const Graph& graph, Array which, View view, bool allows_windows = false);

/// One array for each request. Those that are not yet there are planned and uploaded together, so as to leave
/// `scratch_bytes` of the budget.
std::vector<PlacedArray> place(std::string_view call, const ResidentGraph& resident,
                               std::span<const ArrayRequest> requests, u64 scratch_bytes = 0);

/// A view's arrays. Those that are absent or were not asked for are false.
struct PlacedCsr {
  [[nodiscard]] DeviceCsr whole() const {
    return {offsets.whole(), neighbours.whole(), weights.whole<f32>(), arc_to_edge.whole()};
  }

  PlacedArray offsets;
  PlacedArray neighbours;
  PlacedArray weights;
  PlacedArray arc_to_edge;
};

PlacedCsr place_csr(std::string_view call, const ResidentGraph& resident, View view, ArcData data, bool allows_windows,
                    u64 scratch_bytes = 0);

}  // namespace reprise::graph
