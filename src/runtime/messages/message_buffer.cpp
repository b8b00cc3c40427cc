#include "runtime/messages/message_buffer.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/numbers.hpp"

namespace reprise::detail {
namespace {

using Counters = std::array<u32, ir::kMessageCounters>;

// The records follow the counters, which go to the device as zeros and come back as what the command left.
constexpr u64 kRecordsOffset = 16;
static_assert(sizeof(Counters) <= kRecordsOffset);

}  // namespace

MessageBuffer::MessageBuffer(MemoryPool* host_pool, u64 record_words, Parcel parcel, Deliveries& deliveries)
    : record_words_(record_words), parcel_(std::move(parcel)), deliveries_(deliveries) {
  if (host_pool == nullptr) return;
  lease_ = host_pool->allocate("print", size_bytes(), 0);
  std::memset(lease_.host(), 0, sizeof(Counters));
}

u64 MessageBuffer::size_bytes() const {
  return round_up(kRecordsOffset + record_words_ * sizeof(u64), MemoryPool::kAlignment);
}

void MessageBuffer::enqueue(Backend& backend, QueueIndex queue, Place counters,
                            FunctionRef<void(const MessageSlot&)> command) const {
  backend.copy(queue, lease_.place(), counters, sizeof(Counters));
  command({counters.memory->address + counters.offset_bytes, lease_.address() + kRecordsOffset, record_words_});
  backend.copy(queue, counters, lease_.place(), sizeof(Counters));
}

void MessageBuffer::settle(bool had_its_inputs, std::vector<Message> forwarded) {
  if (had_its_inputs) parcel_.texts = std::move(forwarded);
  if (had_its_inputs && lease_) {
    Counters counters{};
    std::memcpy(counters.data(), lease_.host(), sizeof counters);
    parcel_.records.resize(std::min<u64>(counters[ir::kWordsTaken], record_words_));
    std::copy_n(lease_.host() + kRecordsOffset, parcel_.records.size() * sizeof(u64),
                reinterpret_cast<std::byte*>(parcel_.records.data()));
    parcel_.dropped = (u64{counters[ir::kDroppedHigh]} << 32U) | counters[ir::kDroppedLow];
  }
  // Even an empty parcel may be the last to hold its sink, whose destructor must not run under the scheduler's lock.
  deliveries_.post(std::move(parcel_));
}

}  // namespace reprise::detail
