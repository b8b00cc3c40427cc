#pragma once

#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <tuple>

#include "runtime/moment.hpp"

namespace reprise::detail {

class Scheduler;

/// Divides a driver's large allocations into blocks. A block returns at once, with the points of its last uses, and
/// the queue that used it can have it again with no wait.
class MemoryPool {
  struct Segment;

 public:
  static constexpr u64 kAlignment = 256;

  /// Owns a block.
  class Lease {
   public:
    Lease() = default;
    Lease(Lease&& other) noexcept { *this = std::move(other); }
    Lease& operator=(Lease&& other) noexcept;
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    explicit operator bool() const { return pool_ != nullptr; }
    [[nodiscard]] u64 size_bytes() const { return size_bytes_; }
    [[nodiscard]] Place place(u64 offset_bytes = 0) const { return {memory_, offset_bytes_ + offset_bytes}; }
    [[nodiscard]] Address address() const { return memory_->address + offset_bytes_; }
    [[nodiscard]] std::byte* host() const { return memory_->host + offset_bytes_; }
    /// Names some of these bytes, and owns nothing.
    [[nodiscard]] Lease window(u64 offset_bytes, u64 size_bytes) const;
    /// Names memory that no pool has, and owns nothing.
    static Lease over(const Memory& memory);

    /// Commands that may still use these bytes. The next owner must follow them.
    Points last_use{};

   private:
    friend MemoryPool;
    MemoryPool* pool_ = nullptr;
    Segment* segment_ = nullptr;
    const Memory* memory_ = nullptr;
    u64 offset_bytes_ = 0;
    u64 size_bytes_ = 0;
  };

  struct Stats {
    u64 live_bytes = 0;
    u64 cached_bytes = 0;
    u64 peak_bytes = 0;
  };

  /// A `limit_bytes` of zero means none.
  MemoryPool(Backend& backend, Scheduler* scheduler, MemoryKind kind, u64 limit_bytes = 0);

  /// Where the driver has no more, waits for the device and gives back the cache before it throws `out_of_memory`.
  Lease allocate(std::string_view call, u64 size_bytes, QueueIndex queue);
  /// Cuts a large cache that has gone unused for a while. Pinned memory is taken from all that the host can page.
  void unpin_idle();
  /// From now on, takes no more from the driver than is asked for, and keeps nothing that the device is done with.
  void stop_caching();
  [[nodiscard]] Stats stats() const;

 private:
  struct FreeBlock {
    u64 size_bytes;
    Points last_use;
  };
  struct Segment {
    std::unique_ptr<Memory> memory;
    u64 serial = 0;
    u32 tier = 0;
    u64 live_bytes = 0;
    std::map<u64, FreeBlock> free_blocks = {};
  };
  struct Fit {
    u64 size_bytes;
    u64 serial;
    u64 offset_bytes;
    Segment* segment;
    friend bool operator<(const Fit& left, const Fit& right) {
      return std::tie(left.size_bytes, left.serial, left.offset_bytes) <
             std::tie(right.size_bytes, right.serial, right.offset_bytes);
    }
  };
  static constexpr u32 kTierCount = 3;

  [[nodiscard]] u32 tier_of(u64 size_bytes) const;
  [[nodiscard]] u64 segment_bytes_for(u64 size_bytes) const;
  [[nodiscard]] bool is_ready(const Points& last_use, std::optional<QueueIndex> queue) const;
  Lease reuse(u64 size_bytes, QueueIndex queue, bool takes_any_fit);
  Lease grow(u64 segment_bytes, u64 size_bytes);
  Lease carve(Fit fit, u64 size_bytes);
  void add_free(Segment& segment, u64 offset_bytes, const FreeBlock& block);
  void remove_free(Segment& segment, u64 offset_bytes);
  void release(const Lease& lease);
  void trim_to(u64 cached_bytes);

  Backend& backend_;
  Scheduler* scheduler_;
  const MemoryKind kind_;
  const u64 limit_bytes_;

  // Taken while the scheduler's lock is held, so nothing that takes that lock is called under this one.
  mutable std::mutex mutex_;
  std::list<Segment> segments_;
  std::array<std::set<Fit>, kTierCount> fits_;
  u64 last_serial_ = 0;
  u64 reserved_bytes_ = 0;
  u64 live_bytes_ = 0;
  u64 peak_bytes_ = 0;
  std::atomic<bool> is_caching_{true};

  std::chrono::steady_clock::time_point last_large_release_;
};

}  // namespace reprise::detail
