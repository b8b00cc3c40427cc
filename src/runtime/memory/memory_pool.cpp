#include "runtime/memory/memory_pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/numbers.hpp"
#include "base/process.hpp"
#include "runtime/scheduler.hpp"

namespace reprise::detail {
namespace {

// Blocks of like size share segments, so that a small one never pins a large allocation, and Vulkan's limit of 4,096
// allocations stays far off. The last tier's blocks get a segment each.
constexpr std::array kLargestInTier{mebibytes(1), mebibytes(16)};
constexpr std::array kSegmentOfTier{mebibytes(8), mebibytes(64)};
constexpr u32 kOwnSegment = 2;

// Before the pool grows, its cache is cut to the peak of live memory, or to this if that is more.
constexpr u64 kLeastCacheBound = mebibytes(128);
// Pinning a gigabyte takes about a third of a second, so a loop that reuses one must not lose it at each turn.
constexpr std::chrono::seconds kPinnedIdleTime{2};
// How many blocks that another queue is still using are passed over before the pool grows instead.
constexpr int kMaxBusyFits = 32;

}  // namespace

MemoryPool::Lease& MemoryPool::Lease::operator=(Lease&& other) noexcept {
  std::swap(last_use, other.last_use);
  std::swap(pool_, other.pool_);
  std::swap(segment_, other.segment_);
  std::swap(memory_, other.memory_);
  std::swap(offset_bytes_, other.offset_bytes_);
  std::swap(size_bytes_, other.size_bytes_);
  return *this;
}

MemoryPool::Lease MemoryPool::Lease::window(u64 offset_bytes, u64 size_bytes) const {
  Lease part;
  part.memory_ = memory_;
  part.offset_bytes_ = offset_bytes_ + offset_bytes;
  part.size_bytes_ = size_bytes;
  return part;
}

MemoryPool::Lease MemoryPool::Lease::over(const Memory& memory) {
  Lease all;
  all.memory_ = &memory;
  all.size_bytes_ = memory.size_bytes;
  return all;
}

MemoryPool::Lease::~Lease() {
  if (pool_ != nullptr && !is_forked()) pool_->release(*this);
}

MemoryPool::MemoryPool(Backend& backend, Scheduler* scheduler, MemoryKind kind, u64 limit_bytes)
    : backend_(backend), scheduler_(scheduler), kind_(kind), limit_bytes_(limit_bytes) {}

u32 MemoryPool::tier_of(u64 size_bytes) const {
  if (size_bytes <= kLargestInTier[0]) return 0;
  // Pinning host memory is slow, so none is taken ahead of need.
  return size_bytes <= kLargestInTier[1] && kind_ == MemoryKind::device ? 1 : kOwnSegment;
}

u64 MemoryPool::segment_bytes_for(u64 size_bytes) const {
  const u32 tier = tier_of(size_bytes);
  // Sixteen sizes to each power of two let a buffer that grows slowly use its segment again.
  const u64 wanted = tier == kOwnSegment ? round_up(size_bytes, std::bit_floor(size_bytes) / 16) : kSegmentOfTier[tier];
  return is_caching_ && wanted <= backend_.info().max_buffer_bytes ? wanted : size_bytes;
}

bool MemoryPool::is_ready(const Points& last_use, std::optional<QueueIndex> queue) const {
  for (QueueIndex other = 0; other < kQueueCount; ++other) {
    if (other != queue && last_use[other] > scheduler_->settled_point(other)) return false;
  }
  return true;
}

MemoryPool::Lease MemoryPool::allocate(std::string_view call, u64 requested_bytes, QueueIndex queue) {
  const u64 size_bytes = round_up(std::max<u64>(requested_bytes, 1), kAlignment);
  if (Lease lease = reuse(size_bytes, queue, false)) return lease;
  scheduler_->poll();
  if (Lease lease = reuse(size_bytes, queue, false)) return lease;
  const Stats before = stats();
  trim_to(std::max({kLeastCacheBound, before.peak_bytes, before.live_bytes + size_bytes}));
  if (Lease lease = grow(segment_bytes_for(size_bytes), size_bytes)) return lease;

  scheduler_->drain();
  scheduler_->require_usable(call);
  trim_to(0);
  if (Lease lease = reuse(size_bytes, queue, true)) return lease;
  if (Lease lease = grow(size_bytes, size_bytes)) return lease;
  const Stats now = stats();
  const std::string capacity = limit_bytes_ != 0 ? fmt::format("the limit is {}", limit_bytes_)
                               : kind_ == MemoryKind::device
                                   ? fmt::format("the device has {}", backend_.info().memory_bytes)
                                   : std::string("the driver will pin no more");
  throw Error(ErrorCode::out_of_memory,
              fmt::format("{}: out of {} memory on {}: {} bytes were requested, {} are live, {} lie in gaps, and {}",
                          call, kind_ == MemoryKind::device ? "device" : "host", backend_.info().name, requested_bytes,
                          now.live_bytes, now.cached_bytes, capacity),
              {}, {}, std::to_string(requested_bytes));
}

MemoryPool::Lease MemoryPool::reuse(u64 size_bytes, QueueIndex queue, bool takes_any_fit) {
  const std::lock_guard lock(mutex_);
  if (takes_any_fit) {
    for (const std::set<Fit>& fits : fits_) {
      if (const auto fit = fits.lower_bound({size_bytes, 0, 0, nullptr}); fit != fits.end()) {
        return carve(*fit, size_bytes);
      }
    }
    return {};
  }
  const u32 tier = tier_of(size_bytes);
  auto fit = fits_[tier].lower_bound({size_bytes, 0, 0, nullptr});
  for (int passed = 0; fit != fits_[tier].end() && passed < kMaxBusyFits; ++fit, ++passed) {
    if (tier == kOwnSegment && fit->size_bytes / 2 > size_bytes) break;
    if (is_ready(fit->segment->free_blocks.at(fit->offset_bytes).last_use, queue)) return carve(*fit, size_bytes);
  }
  return {};
}

MemoryPool::Lease MemoryPool::grow(u64 segment_bytes, u64 size_bytes) {
  std::unique_lock lock(mutex_);
  if (limit_bytes_ != 0 && reserved_bytes_ + segment_bytes > limit_bytes_) return {};
  reserved_bytes_ += segment_bytes;
  lock.unlock();
  std::unique_ptr<Memory> memory;
  try {
    memory = backend_.allocate(kind_, segment_bytes);
  } catch (const Error& error) {
    lock.lock();
    reserved_bytes_ -= segment_bytes;
    scheduler_->notice(error);
    if (error.code() != ErrorCode::out_of_memory) throw;
    return {};
  }
  memory->size_bytes = segment_bytes;
  lock.lock();
  Segment& segment = segments_.emplace_back(Segment{std::move(memory), ++last_serial_, tier_of(size_bytes)});
  add_free(segment, 0, {segment_bytes, {}});
  return carve({segment_bytes, segment.serial, 0, &segment}, size_bytes);
}

MemoryPool::Lease MemoryPool::carve(Fit fit, u64 size_bytes) {
  Segment& segment = *fit.segment;
  Lease lease;
  lease.last_use = segment.free_blocks.at(fit.offset_bytes).last_use;
  remove_free(segment, fit.offset_bytes);
  if (fit.size_bytes > size_bytes) {
    add_free(segment, fit.offset_bytes + size_bytes, {fit.size_bytes - size_bytes, lease.last_use});
  }
  lease.pool_ = this;
  lease.segment_ = &segment;
  lease.memory_ = segment.memory.get();
  lease.offset_bytes_ = fit.offset_bytes;
  lease.size_bytes_ = size_bytes;
  segment.live_bytes += size_bytes;
  live_bytes_ += size_bytes;
  peak_bytes_ = std::max(peak_bytes_, live_bytes_);
  return lease;
}

void MemoryPool::add_free(Segment& segment, u64 offset_bytes, const FreeBlock& block) {
  segment.free_blocks.emplace(offset_bytes, block);
  fits_[segment.tier].insert({block.size_bytes, segment.serial, offset_bytes, &segment});
}

void MemoryPool::remove_free(Segment& segment, u64 offset_bytes) {
  const auto block = segment.free_blocks.find(offset_bytes);
  fits_[segment.tier].erase({block->second.size_bytes, segment.serial, offset_bytes, &segment});
  segment.free_blocks.erase(block);
}

void MemoryPool::release(const Lease& lease) {
  std::unique_lock lock(mutex_);
  Segment& segment = *lease.segment_;
  segment.live_bytes -= lease.size_bytes_;
  live_bytes_ -= lease.size_bytes_;
  u64 offset_bytes = lease.offset_bytes_;
  FreeBlock merged{lease.size_bytes_, lease.last_use};
  const auto absorb = [&](u64 neighbour_offset, const FreeBlock neighbour) {
    merged.size_bytes += neighbour.size_bytes;
    for (QueueIndex queue = 0; queue < kQueueCount; ++queue) {
      merged.last_use[queue] = std::max(merged.last_use[queue], neighbour.last_use[queue]);
    }
    offset_bytes = std::min(offset_bytes, neighbour_offset);
    remove_free(segment, neighbour_offset);
  };
  if (const auto next = segment.free_blocks.find(offset_bytes + merged.size_bytes); next != segment.free_blocks.end()) {
    absorb(next->first, next->second);
  }
  if (auto previous = segment.free_blocks.lower_bound(offset_bytes); previous != segment.free_blocks.begin()) {
    --previous;
    if (previous->first + previous->second.size_bytes == offset_bytes) absorb(previous->first, previous->second);
  }
  add_free(segment, offset_bytes, merged);
  if (lease.size_bytes_ > kLargestInTier[1]) last_large_release_ = std::chrono::steady_clock::now();
  if (is_caching_ || is_exiting()) return;
  lock.unlock();
  trim_to(0);
}

void MemoryPool::trim_to(u64 cached_bytes) {
  // Declared first, so the driver frees them after the lock is gone.
  std::list<Segment> unwanted;
  const std::lock_guard lock(mutex_);
  for (auto next = segments_.begin(); next != segments_.end() && reserved_bytes_ - live_bytes_ > cached_bytes;) {
    const auto segment = next++;
    if (segment->live_bytes != 0 || !is_ready(segment->free_blocks.at(0).last_use, std::nullopt)) continue;
    remove_free(*segment, 0);
    reserved_bytes_ -= segment->memory->size_bytes;
    unwanted.splice(unwanted.end(), segments_, segment);
  }
}

void MemoryPool::unpin_idle() {
  {
    const std::lock_guard lock(mutex_);
    if (reserved_bytes_ - live_bytes_ <= kLeastCacheBound) return;
    if (std::chrono::steady_clock::now() - last_large_release_ < kPinnedIdleTime) return;
  }
  trim_to(kLeastCacheBound);
}

void MemoryPool::stop_caching() {
  is_caching_ = false;
  trim_to(0);
}

MemoryPool::Stats MemoryPool::stats() const {
  const std::lock_guard lock(mutex_);
  return {live_bytes_, reserved_bytes_ - live_bytes_, peak_bytes_};
}

}  // namespace reprise::detail
