#pragma once

#include "base/handles.hpp"
#include "graph/residency/residency.hpp"
#include "graph/snapshot/edge_set.hpp"
#include "graph/snapshot/host_arrays.hpp"

namespace reprise::graph {

/// What siblings share.
struct Snapshot {
  Snapshot(u64 number, EdgeSet given) : id(number), edges(std::move(given)), host_arrays(edges) {}

  const u64 id;
  const EdgeSet edges;
  HostArrays host_arrays;
  Residencies residencies;
};

}  // namespace reprise::graph

namespace reprise::detail {

struct ColumnState {
  graph::Column::Data values;
  std::vector<bool> is_present;
  u64 version = 0;
};

struct GraphState {
  GraphState(std::shared_ptr<graph::Snapshot> shared, graph::Columns own)
      : snapshot(std::move(shared)), columns(std::move(own)) {}
  GraphState(const GraphState&) = delete;
  GraphState& operator=(const GraphState&) = delete;
  ~GraphState();

  const std::shared_ptr<graph::Snapshot> snapshot;
  graph::Columns columns;
};

}  // namespace reprise::detail

namespace reprise::graph {

inline Snapshot& snapshot_of(const Graph& graph) { return *detail::Handles::state(graph)->snapshot; }

/// A number that this process has not had before.
u64 next_version();

}  // namespace reprise::graph
