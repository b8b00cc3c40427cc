#pragma once

#include <reprise/graph/run.hpp>

#pragma GCC visibility push(default)

namespace reprise::graph {

/// The options of `components`.
struct ComponentsOptions {
  /// Whether the nodes of a component must reach each other along the edges' directions.
  bool strong = false;
};

/// The result of `components`.
struct Components {
  /// For each node, the least node of its component.
  Values<u32> labels;
  u32 count = 0;
};

/// The connected components, of which an isolated node is one. Weak components can run in windows; strong ones of a
/// directed graph throw `too_large` past the limits.
Components components(const Stream& stream, const Graph& graph, const ComponentsOptions& options = {},
                      const RunOptions& run = {});

}  // namespace reprise::graph

#pragma GCC visibility pop
