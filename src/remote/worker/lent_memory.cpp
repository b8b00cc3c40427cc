#include "remote/worker/lent_memory.hpp"

#include <cstring>

namespace reprise::detail::remote {
namespace {

constexpr u64 kZerosBytes = kibibytes(256);
// No queue has this number, so the pool gives only memory that all of them are done with.
constexpr QueueIndex kAnyQueue = kQueueCount;

}  // namespace

LentMemory::LentMemory(DeviceState& device) : device_(device) {
  // The client has a pool of its own, and what that lets go is meant for others.
  device_.device_pool.stop_caching();
}

void LentMemory::allocate(u32 handle, u64 size_bytes) {
  demand(handle >= 1 && handle <= kMaxAllocations, "a handle is out of range");
  demand(size_bytes > 0 && size_bytes <= std::min(kMaxAllocationBytes, device_.max_buffer_bytes()),
         "an allocation is empty, or past the device's largest buffer");
  const auto [entry, is_new] = allocations_.emplace(handle, std::make_shared<Allocation>(Allocation{size_bytes}));
  demand(is_new, "a handle is in use already");
  try {
    take_from_device(*entry->second);
  } catch (const Error& error) {
    // No command is here to fail. Those that use the memory try again.
    if (error.code() != ErrorCode::out_of_memory) throw;
  }
}

void LentMemory::free(u32 handle) { demand(allocations_.erase(handle) == 1, "it frees a handle that names nothing"); }

LentMemory::Part LentMemory::find(u64 place, u64 size_bytes) const {
  const auto found = allocations_.find(handle_of(place));
  demand(found != allocations_.end(), "a handle names nothing");
  const u64 offset_bytes = offset_of(place);
  const u64 whole_bytes = found->second->size_bytes;
  demand(offset_bytes <= whole_bytes && size_bytes <= whole_bytes - offset_bytes,
         "a range passes its allocation's end");
  return {found->second, {offset_bytes, offset_bytes + size_bytes}};
}

LentMemory::Part LentMemory::find(u64 place, u64 count, ElementType type) const {
  demand(count <= kMaxAllocationBytes / type.size_bytes, "a range passes its allocation's end");
  demand(offset_of(place) % type.alignment_bytes == 0, "a buffer is not aligned for its elements");
  return find(place, count * type.size_bytes);
}

const std::shared_ptr<Storage>& LentMemory::ready(Allocation& allocation, StreamState& stream) {
  if (!allocation.storage) take_from_device(allocation);
  if (!allocation.zeroed) zero(allocation, stream);
  const Moment zeroed = *allocation.zeroed;
  if (zeroed.queue != stream.queue && zeroed.point > device_.scheduler.settled_point(zeroed.queue)) {
    device_.scheduler.follow(stream.queue, zeroed);
  }
  return allocation.storage;
}

AnyBuffer LentMemory::buffer(const Part& part, ElementType type, StreamState& stream) {
  AnyBuffer buffer = make_buffer(ready(*part.allocation, stream), type, part.range.size() / type.size_bytes);
  Handles::offset_bytes(buffer) = part.range.begin;
  return buffer;
}

void LentMemory::take_from_device(Allocation& allocation) {
  allocation.storage = std::make_shared<Storage>(
      device_.shared_from_this(), device_.device_pool.allocate("alloc", allocation.size_bytes, kAnyQueue),
      allocation.size_bytes);
  if (allocation.storage->lease.place().memory->is_zeroed) allocation.zeroed = Moment{};
}

// At first use, and on that queue, so that it waits behind no other queue's work.
void LentMemory::zero(Allocation& allocation, StreamState& stream) {
  if (!zeros_) {
    zeros_ = std::make_shared<const MemoryPool::Lease>(device_.host_pool.allocate("alloc", kZerosBytes, 0));
    std::memset(zeros_->host(), 0, kZerosBytes);
  }
  const Storage& storage = *allocation.storage;
  const u64 size_bytes = storage.size_bytes;
  bool is_queued = false;
  const Moment moment = stream.issue(
      {.work = std::make_shared<Work>("alloc"), .accesses = {whole_write(storage, {0, size_bytes})}, .held = zeros_},
      [&](Backend& backend, const FaultSlot&) {
        backend.copy(stream.queue, zeros_->place(), storage.lease.place(), std::min(kZerosBytes, size_bytes));
        for (u64 done = kZerosBytes; done < size_bytes; done *= 2) {
          backend.copy(stream.queue, storage.lease.place(), storage.lease.place(done),
                       std::min(done, size_bytes - done));
        }
        is_queued = true;
      });
  if (!is_queued) throw Error(ErrorCode::out_of_memory, "alloc: the server's driver refused to clear new memory");
  allocation.zeroed = moment;
}

}  // namespace reprise::detail::remote
