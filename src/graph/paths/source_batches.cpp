#include "graph/paths/source_batches.hpp"

#include <algorithm>
#include <numeric>

#include "base/numbers.hpp"

namespace reprise::graph {

SourceBatches::SourceBatches(const Run& run, const SearchShape& shape, std::vector<u32> sources)
    : run_(run), count_(static_cast<u32>(sources.size())), current_(run.stream().alloc<u32>(shape.slots)) {
  sources.resize(detail::round_up(sources.size(), shape.slots), kNone);
  all_ = run.stream().upload(sources);
}

void SourceBatches::for_each(detail::FunctionRef<void(u32, u32)> visit) const {
  const auto slots = static_cast<u32>(current_.size());
  for (u32 first = 0; first < count_; first += slots) {
    const u32 count = std::min(slots, count_ - first);
    run_.stream().copy(all_.slice(first, slots), current_);
    visit(first, count);
    run_.report(first + count, count_);
  }
}

std::vector<u32> sources_or_all(const Run& run, const std::vector<u32>& given) {
  for (const u32 source : given) run.check_node("each of `sources`", source);
  if (!given.empty()) return given;
  std::vector<u32> all(run.graph().node_count());
  std::iota(all.begin(), all.end(), 0U);
  return all;
}

}  // namespace reprise::graph
