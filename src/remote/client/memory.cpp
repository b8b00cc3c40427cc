#include "remote/client/memory.hpp"

#include <fmt/core.h>

#include "runtime/memory/mapped_memory.hpp"

namespace reprise::detail::remote {
namespace {

// Keeps the addresses of host memory apart from all places.
constexpr Address kLocalBit = Address{1} << 63U;

}  // namespace

LocalMemory::LocalMemory(u64 size) : mapped_(map_memory(MemoryKind::host_cached, size)) {
  address = mapped_->address | kLocalBit;
  host = mapped_->host;
  size_bytes = size;
}

class ServerMemory::Allocation final : public Memory {
 public:
  Allocation(ServerMemory& owner, u32 handle, u64 size) : owner_(owner), handle_(handle) {
    address = place_of(handle);
    size_bytes = size;
  }
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation() override {
    const std::lock_guard lock(owner_.mutex_);
    owner_.outbox_.add([&](Builder& builder) { return protocol::CreateFree(builder, handle_); });
    // Others may be waiting for the memory, and this client may say nothing more for hours.
    owner_.outbox_.send();
    owner_.free_handles_.push_back(handle_);
    owner_.held_bytes_ -= size_bytes;
  }

 private:
  ServerMemory& owner_;
  const u32 handle_;
};

std::unique_ptr<Memory> ServerMemory::allocate(u64 size_bytes) {
  const std::lock_guard lock(mutex_);
  if (size_bytes > limit_bytes_ - held_bytes_ || (free_handles_.empty() && last_handle_ == kMaxAllocations)) {
    throw Error(ErrorCode::out_of_memory,
                fmt::format("the server grants {} bytes, in at most {} pieces", limit_bytes_, kMaxAllocations));
  }
  if (free_handles_.empty()) free_handles_.push_back(++last_handle_);
  const u32 handle = free_handles_.back();
  free_handles_.pop_back();
  held_bytes_ += size_bytes;
  outbox_.add([&](Builder& builder) { return protocol::CreateAllocate(builder, handle, size_bytes); });
  return std::make_unique<Allocation>(*this, handle, size_bytes);
}

}  // namespace reprise::detail::remote
