#pragma once

#include "tensor/planning/fuser.hpp"

namespace reprise::lazy {

/// Which tasks need each array to be in memory, and which results take over the memory of an input.
struct MemoryUse {
  struct Life {
    /// Positions among the tasks.
    u32 first = 0;
    u32 last = 0;
    bool is_written = false;
  };

  MemoryUse(const Graph& graph, const std::deque<Task>& tasks, bool may_reuse);

  /// By slot. An array that is never stored has none.
  std::vector<std::optional<Life>> lives;
  /// By slot: the array itself, or the input whose memory it takes.
  std::vector<u32> homes;

 private:
  void reuse_inputs(const Graph& graph, const Cluster& cluster, u32 task);
};

}  // namespace reprise::lazy
