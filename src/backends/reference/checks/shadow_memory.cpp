#include "backends/reference/checks/shadow_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace reprise::reference {

using detail::Address;

class ShadowMemory::Attached final : public detail::Memory {
 public:
  Attached(ShadowMemory& shadow, std::unique_ptr<Memory> memory, std::unique_ptr<Memory> flags)
      : shadow_(shadow), memory_(std::move(memory)), flags_(std::move(flags)) {
    address = memory_->address;
    size_bytes = memory_->size_bytes;
    const std::lock_guard lock(shadow_.mutex_);
    shadow_.flags_[address] = flags_.get();
  }
  Attached(const Attached&) = delete;
  Attached& operator=(const Attached&) = delete;
  ~Attached() override {
    const std::lock_guard lock(shadow_.mutex_);
    shadow_.flags_.erase(address);
  }

 private:
  ShadowMemory& shadow_;
  std::unique_ptr<Memory> memory_;
  std::unique_ptr<Memory> flags_;
};

std::unique_ptr<detail::Memory> ShadowMemory::attach(std::unique_ptr<detail::Memory> memory,
                                                     std::unique_ptr<detail::Memory> flags) {
  return std::make_unique<Attached>(*this, std::move(memory), std::move(flags));
}

u8* ShadowMemory::flags_at(Address address) const {
  const std::lock_guard lock(mutex_);
  const auto next = flags_.upper_bound(address);
  if (next == flags_.begin()) return nullptr;
  const auto& [start, flags] = *std::prev(next);
  return address - start < flags->size_bytes ? reinterpret_cast<u8*>(flags->address + (address - start)) : nullptr;
}

void ShadowMemory::forget(Address address, u64 size_bytes) const {
  u8* flags = flags_at(address);
  if (flags == nullptr) return;
  // Whole pages go back to the system, which zeroes them, so a large buffer costs only as much as is used.
  constexpr u64 kRunBytes = u64{1} << 20U;
  const u64 head = std::min(size_bytes, -reinterpret_cast<Address>(flags) % kRunBytes);
  u64 middle = (size_bytes - head) / kRunBytes * kRunBytes;
  if (middle > 0 && ::madvise(flags + head, middle, MADV_DONTNEED) != 0) middle = 0;
  std::memset(flags, 0, head);
  std::memset(flags + head + middle, 0, size_bytes - head - middle);
}

void ShadowMemory::copy(Address from, Address to, u64 size_bytes) const {
  u8* target = flags_at(to);
  if (target == nullptr) return;
  if (const u8* source = flags_at(from)) {
    std::memcpy(target, source, size_bytes);
  } else {
    std::memset(target, 1, size_bytes);
  }
}

std::optional<u64> ShadowMemory::first_unwritten(Address address, ElementType type, u64 count) const {
  const u8* flags = flags_at(address);
  if (flags == nullptr) return std::nullopt;
  const u8* end = flags + count * type.size_bytes;
  for (const u8* next = std::find(flags, end, 0); next != end; next = std::find(next, end, 0)) {
    const u64 index = static_cast<u64>(next - flags) / type.size_bytes;
    const u8* element = flags + index * type.size_bytes;
    next = element + type.size_bytes;
    if (type.scalar != ScalarType::structure || std::find(element, next, 1) == next) return index;
  }
  return std::nullopt;
}

}  // namespace reprise::reference
