#pragma once

#include "distributed/share.hpp"
#include "graph/sums/incoming_sums.hpp"

namespace reprise::distributed {

/// The sums that one device would make, by the same tiles and so to the same bits. Rank `t % size` has the arcs of tile
/// `t`, and one `all_gather` gives every rank all the sums. Tiles are of like length and a hub is cut into many, so the
/// ranks have like numbers of arcs in any graph. `ranks` outlives the result.
graph::IncomingSums deal_tiles(const Ranks& ranks, const graph::Run& run, Share share, bool with_weights);

}  // namespace reprise::distributed
