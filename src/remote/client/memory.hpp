#pragma once

#include <mutex>
#include <vector>

#include "remote/client/outbox.hpp"
#include "runtime/backend.hpp"

namespace reprise::detail::remote {

/// A client's host memory, which only copies use.
class LocalMemory final : public Memory {
 public:
  /// Throws `out_of_memory`.
  explicit LocalMemory(u64 size);

  /// For a transfer that is under way when its device is lost.
  [[nodiscard]] std::shared_ptr<const void> owner() const { return mapped_; }

 private:
  std::shared_ptr<const Memory> mapped_;
};

/// Mints the handles of memory on the server, without waiting for it. An `Address` is a place.
class ServerMemory {
 public:
  ServerMemory(Outbox& outbox, u64 limit_bytes) : outbox_(outbox), limit_bytes_(limit_bytes) {}

  /// Throws `out_of_memory` past what the server grants. Any thread may call it.
  std::unique_ptr<Memory> allocate(u64 size_bytes);

 private:
  class Allocation;

  Outbox& outbox_;
  const u64 limit_bytes_;

  std::mutex mutex_;
  u64 held_bytes_ = 0;
  u32 last_handle_ = 0;
  std::vector<u32> free_handles_;
};

}  // namespace reprise::detail::remote
