#include "graph/paths/describe_cycle.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace reprise::graph {

std::string describe_cycle(const Graph& graph, std::span<const u32> cycle) {
  constexpr std::size_t kMostShown = 50;
  std::string text;
  for (const u32 node : cycle.first(std::min(cycle.size(), kMostShown))) text += graph.id(node) + " -> ";
  if (cycle.size() > kMostShown) text += fmt::format("{} more nodes -> ", cycle.size() - kMostShown);
  return text + graph.id(cycle.front());
}

}  // namespace reprise::graph
