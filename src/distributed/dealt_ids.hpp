#pragma once

#include <reprise/graph/snapshot.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "distributed/ranks.hpp"
#include "graph/snapshot/node_ids.hpp"

namespace reprise::distributed {

/// The nodes' ids, of which each rank keeps some until the result is written. All ranks make each call.
class DealtIds {
 public:
  /// `text` has this rank's ids, each ended by a zero byte, and `nodes` their numbers.
  DealtIds(const std::vector<char>& text, const std::vector<u32>& nodes, u32 node_count);

  [[nodiscard]] u32 node_count() const noexcept { return node_count_; }
  /// These two read through all the ids.
  [[nodiscard]] std::optional<u32> find(const Ranks& ranks, std::string_view id) const;
  /// Only rank 0 gets the answers of these two.
  [[nodiscard]] std::string id_of(const Ranks& ranks, u32 node) const;
  [[nodiscard]] graph::NodeIds gather(const Ranks& ranks) const;

 private:
  /// By rising node: its number, its id and a zero byte.
  std::vector<char> records_;
  u32 node_count_;
};

}  // namespace reprise::distributed
