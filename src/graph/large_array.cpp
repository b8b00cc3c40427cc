#include "graph/large_array.hpp"

#include <sys/mman.h>

namespace reprise::graph {

LargeArray make_large_array(std::size_t count) {
  LargeArray array = std::make_unique_for_overwrite<u32[]>(count);
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePageBytes = std::size_t{2} << 20U;
  void* start = array.get();
  std::size_t size_bytes = count * sizeof(u32);
  // It is only advice, so a refusal changes nothing.
  if (std::align(kHugePageBytes, kHugePageBytes, start, size_bytes) != nullptr) {
    madvise(start, size_bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
  }
#endif
  return array;
}

}  // namespace reprise::graph
