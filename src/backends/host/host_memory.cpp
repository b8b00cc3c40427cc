#include "backends/host/host_memory.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>
#include <reprise/error.hpp>

#include "base/numbers.hpp"

namespace reprise::host {
namespace {

// A smaller mapping may hold no aligned huge page.
constexpr u64 kLeastForHugePages = detail::mebibytes(4);

/// Mapped, not taken from the heap: a sanitizer's heap aborts on a request that it cannot meet.
class MappedMemory final : public detail::Memory {
 public:
  MappedMemory(detail::MemoryKind kind, u64 size) {
    void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {
      throw Error(ErrorCode::out_of_memory, fmt::format("the system refused {} bytes of memory", size));
    }
    // Fewer page faults, and fewer misses in the TLB. It is only advice, so a refusal changes nothing.
    if (size >= kLeastForHugePages) ::madvise(start, size, MADV_HUGEPAGE);
    address = reinterpret_cast<detail::Address>(start);
    host = kind == detail::MemoryKind::device ? nullptr : static_cast<std::byte*>(start);
    size_bytes = size;
    is_zeroed = true;
  }
  MappedMemory(const MappedMemory&) = delete;
  MappedMemory& operator=(const MappedMemory&) = delete;
  ~MappedMemory() override { ::munmap(reinterpret_cast<void*>(address), size_bytes); }
};

}  // namespace

std::unique_ptr<detail::Memory> map_memory(detail::MemoryKind kind, u64 size_bytes) {
  return std::make_unique<MappedMemory>(kind, size_bytes);
}

u64 physical_memory_bytes() {
  return static_cast<u64>(::sysconf(_SC_PHYS_PAGES)) * static_cast<u64>(::sysconf(_SC_PAGESIZE));
}

}  // namespace reprise::host
