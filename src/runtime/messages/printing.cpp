#include "runtime/messages/printing.hpp"

#include <algorithm>

#include "base/numbers.hpp"
#include "runtime/stream_state.hpp"

namespace reprise::detail {
namespace {

// Past the greater of these, a command waits until half of the buffers in flight are free again.
constexpr u64 kBudgetBytes = mebibytes(64);
constexpr u64 kFullBuffersInBudget = 4;

}  // namespace

u64 most_record_words(const ir::Lowered& lowered, const LaunchGrid& grid) {
  if (lowered.prints.may_repeat) return ir::kMaxRecordWords;
  u64 words = 0;
  for (const ir::PrintSite& site : lowered.prints.sites) words += 1 + site.values;
  const GroupSize size = lowered.kernel.options.group_size;
  const u64 in_unit = grid.unit == GridUnit::groups ? u64{size.x} * size.y * size.z : 1;
  for (const u64 factor : {in_unit, grid.counts[0], grid.counts[1], grid.counts[2]}) {
    words = std::min(words * std::min(factor, ir::kMaxRecordWords), ir::kMaxRecordWords);
  }
  return words;
}

void Printing::issue(StreamState& stream, Submission&& submission, u64 record_words, Enqueue enqueue) {
  DeviceState& device = *stream.device;
  const u64 full_bytes = device.options.message_buffer_bytes;
  const bool is_forwarded = device.forwarder != nullptr;
  submission.messages = std::make_unique<MessageBuffer>(
      is_forwarded ? nullptr : &device.host_pool, std::min(record_words, full_bytes / sizeof(u64)),
      Parcel{submission.work, stream.sinks, stream.sinks->current()}, deliveries_);
  const MessageBuffer& buffer = *submission.messages;
  const u64 size_bytes = buffer.size_bytes();
  const Moment moment = stream.issue(std::move(submission), [&](Backend& backend, const FaultSlot& fault_slot) {
    if (is_forwarded) return enqueue(backend, fault_slot, {});
    if (!counters_) counters_ = backend.allocate(MemoryKind::device, kQueueCount * MemoryPool::kAlignment);
    buffer.enqueue(backend, stream.queue, {counters_.get(), stream.queue * MemoryPool::kAlignment},
                   [&](const MessageSlot& slot) { enqueue(backend, fault_slot, slot); });
  });

  const u64 budget_bytes = std::max(kBudgetBytes, kFullBuffersInBudget * full_bytes);
  const Points points = to_wait_for(device.scheduler, moment, size_bytes, budget_bytes);
  for (QueueIndex queue = 0; queue < kQueueCount; ++queue) {
    if (points[queue] != 0) device.scheduler.wait("print", {queue, points[queue]});
  }
  // A program that never waits must not pile up what has settled either.
  if (deliveries_.undelivered_bytes() > kBudgetBytes) deliver();
}

Points Printing::to_wait_for(const Scheduler& scheduler, Moment moment, u64 size_bytes, u64 budget_bytes) {
  const std::lock_guard lock(mutex_);
  in_flight_.emplace_back(moment, size_bytes);
  bytes_in_flight_ += size_bytes;
  const auto take_oldest = [&] {
    const auto [oldest, bytes] = in_flight_.front();
    in_flight_.pop_front();
    bytes_in_flight_ -= bytes;
    return oldest;
  };
  const auto has_settled = [&](Moment each) { return each.point <= scheduler.settled_point(each.queue); };
  while (!in_flight_.empty() && has_settled(in_flight_.front().first)) take_oldest();

  Points points{};
  if (bytes_in_flight_ <= budget_bytes) return points;
  while (bytes_in_flight_ > budget_bytes / 2) {
    const Moment oldest = take_oldest();
    points[oldest.queue] = std::max(points[oldest.queue], oldest.point);
  }
  return points;
}

}  // namespace reprise::detail
