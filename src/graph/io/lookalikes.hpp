#pragma once

#include <reprise/graph/read.hpp>

#include "graph/io/text/file_errors.hpp"
#include "graph/snapshot/node_ids.hpp"

namespace reprise::graph {

/// Tells `on_warning` of two ids that differ only in letter case, the width of letters, the kind of a space, a final
/// full stop, or how accents are encoded. Whoever typed them may have meant one node, but generated ids differ in such
/// ways on purpose.
void warn_of_lookalikes(const NodeIds& ids, const FileErrors& errors, const ReadOptions& options);

}  // namespace reprise::graph
