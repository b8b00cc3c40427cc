#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "graph/snapshot/edge_set.hpp"
#include "graph/snapshot/host_array.hpp"

namespace reprise::graph {

ElementType element_type_of(Array which);
using reprise::element_type_of;

/// A snapshot's arrays in host memory, each made on all cores when it is first asked for.
class HostArrays {
 public:
  explicit HostArrays(const EdgeSet& edges) : edges_(edges) {}

  /// Nothing if the array is absent. Throws as `Graph::array` does.
  std::optional<HostArray> get(Array which, View view);
  /// As in `reverse offsets`. Views that are the same for this graph give the same name.
  [[nodiscard]] std::string name_of(Array which, View view) const;

 private:
  [[nodiscard]] View canonical(Array which, View view) const;
  std::optional<HostArray> make(Array which, View view);
  std::optional<HostArray> make_from_rows(Array which, View view);
  std::span<const u32> words(Array which, View view);

  const EdgeSet& edges_;
  // Arrays are made of each other.
  std::recursive_mutex mutex_;
  std::map<std::string, std::optional<HostArray>> made_;
};

}  // namespace reprise::graph
