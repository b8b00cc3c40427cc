#pragma once

#include "graph/paths/search_shape.hpp"

namespace reprise::graph {

/// Many sources, as many at a time as a search has slots. They are the call's progress.
class SourceBatches {
 public:
  SourceBatches(const Run& run, const SearchShape& shape, std::vector<u32> sources);

  /// For each slot its source now, or `kNone`.
  [[nodiscard]] Buffer<const u32> current() const { return current_; }
  /// Calls `visit(first, count)` while `current()` has that part of the sources.
  void for_each(detail::FunctionRef<void(u32, u32)> visit) const;

 private:
  Run run_;
  u32 count_;
  Buffer<const u32> all_;
  Buffer<u32> current_;
};

/// `given`, or every node if that is empty. Throws `invalid_argument` for a node that the graph lacks.
std::vector<u32> sources_or_all(const Run& run, const std::vector<u32>& given);

}  // namespace reprise::graph
