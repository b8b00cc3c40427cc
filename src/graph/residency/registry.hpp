#pragma once

#include "graph/residency/residency.hpp"

namespace reprise::graph {

/// Makes `stats` count the residency while it lives, and sends the warning about too many if that is due.
void register_residency(const Stream& stream, const std::shared_ptr<detail::Residency>& residency);

}  // namespace reprise::graph
