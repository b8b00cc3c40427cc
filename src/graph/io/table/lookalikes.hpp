#pragma once

#include <reprise/graph/read.hpp>

#include <utility>

#include "graph/io/text/file_errors.hpp"
#include "graph/snapshot/node_ids.hpp"

namespace reprise::graph {

/// Two nodes whose ids differ only in letter case, the kind of a space, or a final full stop. Whoever typed them may
/// have meant one node, but generated ids differ in such ways on purpose.
std::optional<std::pair<u32, u32>> find_lookalikes(const NodeIds& ids);

/// Tells `options.on_warning` of two such nodes.
void warn_of_lookalikes(const NodeIds& ids, const FileErrors& errors, const ReadOptions& options);

}  // namespace reprise::graph
