#include "runtime/memory/mapped_memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <reprise/error.hpp>

#include "base/numbers.hpp"

namespace reprise::detail {
namespace {

// A smaller mapping may hold no aligned huge page.
constexpr u64 kLeastForHugePages = mebibytes(4);

/// Mapped, not taken from the heap: a sanitizer's heap aborts on a request that it cannot meet.
class MappedMemory final : public Memory {
 public:
  MappedMemory(MemoryKind kind, u64 size) {
    void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
      throw Error(ErrorCode::out_of_memory, fmt::format("the system refused {} bytes of memory", size));
    }
    // Fewer page faults, and fewer misses in the TLB. It is only advice, so a refusal changes nothing.
    if (size >= kLeastForHugePages) ::madvise(start, size, MADV_HUGEPAGE);
    address = reinterpret_cast<Address>(start);
    host = kind == MemoryKind::device ? nullptr : static_cast<std::byte*>(start);
    size_bytes = size;
    is_zeroed = true;
  }
  MappedMemory(const MappedMemory&) = delete;
  MappedMemory& operator=(const MappedMemory&) = delete;
  ~MappedMemory() override { ::munmap(reinterpret_cast<void*>(address), size_bytes); }
};

}  // namespace

std::unique_ptr<Memory> map_memory(MemoryKind kind, u64 size_bytes) {
  return std::make_unique<MappedMemory>(kind, size_bytes);
}

}  // namespace reprise::detail
