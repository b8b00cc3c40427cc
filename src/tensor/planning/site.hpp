#pragma once

// How one cluster takes in the node that makes what it loads. The fuser decides which cluster to ask.

#include "tensor/planning/task.hpp"

namespace reprise::lazy {

struct Site;

struct Reader {
  u32 position;
  /// Null for one that needs the array in memory.
  Site* site = nullptr;
  u32 term = 0;
};

/// For each array.
using Readers = std::vector<std::vector<Reader>>;

/// A cluster while it can still grow. An *instance* of a node is a term that loads its result.
struct Site {
  const Graph& graph;
  /// It adds itself for each array that it comes to read.
  Readers& readers;
  Task& task;
  Cluster& cluster;
  bool is_prologue = false;
  bool reads_its_target = false;
  u32 ops = 0;
  u32 repeated_cost = 0;

  [[nodiscard]] bool has_product() const { return task.library != nullptr || task.vector; }
  /// Whether the task may write in place what `use` views.
  [[nodiscard]] bool touches_target(const Use& use) const;
  [[nodiscard]] bool has_room(const Node& node, std::size_t instances, bool is_stored) const;

  u32 add_leaf(const Use& use, Index index);
  /// Replaces `instances` by the node's terms. Even if it cannot, it may have split axes or taken columns.
  bool absorb(const Node& node, const std::vector<u32>& instances, bool is_stored);
  /// Makes the cluster the product's epilogue, if it has just one point for each of the product's elements.
  bool become_epilogue(const Node& product, u32 instance, bool is_stored);
};

/// Over the node's own axes.
Place place_of(const Use& use, const Node& node);

/// A store for the node's result, if one of its instances is computed exactly once for each element.
std::optional<Store> store_for(const Cluster& cluster, const Node& node, std::span<const u32> instances);

}  // namespace reprise::lazy
