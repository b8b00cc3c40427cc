#pragma once

#include <functional>

#include "backends/cuda/queue.hpp"

namespace reprise::cuda {

/// A plan as a native graph, for one table and one choice of grids. Callers make the context current.
class Graph {
 public:
  using BlocksOf = std::function<u32(const detail::PlanLaunch&)>;

  Graph(const Context& context, const ServiceKernels& services, const detail::Plan& plan, detail::Address table,
        const BlocksOf& blocks_of, bool overlaps_launches);

  /// Hands `words` to the head nodes, which write them to the table before any step runs.
  void launch(Queue& queue, std::span<const u64> words);

 private:
  struct Head {
    NodeHandle node = nullptr;
    Dispatch dispatch;
    FillParameter fill;
  };

  const Context& context_;
  /// Kept, since nodes of the executable graph are named by those of this one.
  OwnedGraph graph_;
  OwnedGraphExec executable_;
  std::vector<Head> heads_;
};

}  // namespace reprise::cuda
