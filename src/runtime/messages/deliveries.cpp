#include "runtime/messages/deliveries.hpp"

#include <fmt/core.h>

#include <utility>

#include "ir/fault_text.hpp"
#include "runtime/pending_work.hpp"

namespace reprise::detail {
namespace {

thread_local bool is_in_sink = false;
// Within `without_deliveries`, which is for work on one device: where to note that it has put some off.
thread_local Deliveries** owed_deliveries = nullptr;

u64 size_bytes(const Parcel& parcel) {
  u64 bytes = sizeof parcel + parcel.records.size() * sizeof(u64);
  for (const Message& message : parcel.texts) bytes += sizeof message + message.text.size();
  return bytes;
}

void send(const Parcel& parcel) {
  const auto send_one = [&](const Message& message) { parcel.stream->send(parcel.sink.get(), message); };
  for (const Message& message : parcel.texts) send_one(message);
  for (std::span<const u64> rest = parcel.records; !rest.empty() && rest.front() != 0;) {
    const ir::Lowered* lowered = parcel.work->kernel_of_launch(static_cast<u32>(rest.front() >> 32U));
    const u32 index = static_cast<u32>(rest.front()) - 1;
    // A kernel without bounds may have overwritten the records.
    if (lowered == nullptr || index >= lowered->prints.sites.size() ||
        lowered->prints.sites[index].values >= rest.size()) {
      send_one({MessageKind::warning, parcel.work->name() + ": the rest of its messages are damaged"});
      break;
    }
    const ir::PrintSite& site = lowered->prints.sites[index];
    send_one(ir::describe_record(lowered->kernel, site, rest.subspan(1, site.values)));
    rest = rest.subspan(1 + site.values);
  }
  if (parcel.dropped == 0) return;
  send_one({MessageKind::warning,
            fmt::format("{}: {} dropped from a full buffer; print less, or raise DeviceOptions::message_buffer_bytes",
                        parcel.work->name(),
                        parcel.dropped == 1 ? "1 message was" : fmt::format("{} messages were", parcel.dropped))});
}

}  // namespace

void without_deliveries(FunctionRef<void()> body) {
  Deliveries* owed = nullptr;
  Deliveries** const outer = std::exchange(owed_deliveries, &owed);
  try {
    body();
  } catch (...) {
    owed_deliveries = outer;
    throw;
  }
  owed_deliveries = outer;
  if (owed != nullptr) owed->deliver();
}

void Deliveries::post(Parcel parcel) {
  const std::lock_guard lock(mutex_);
  undelivered_bytes_ += size_bytes(parcels_.emplace_back(std::move(parcel)));
  ++posted_;
}

void Deliveries::deliver() {
  if (undelivered_bytes_ == 0) return;
  if (owed_deliveries != nullptr) {
    *owed_deliveries = this;
    return;
  }
  std::unique_lock lock(mutex_);
  const u64 last = posted_;
  if (!is_in_sink) progress_.wait(lock, [&] { return goal_ == 0 || delivered_ >= last; });
  if (delivered_ >= last) return;
  if (std::exchange(goal_, last) != 0) return;
  try {
    while (delivered_ < goal_) deliver_next(lock);
  } catch (...) {
    goal_ = 0;
    throw;
  }
  goal_ = 0;
}

void Deliveries::deliver_next(std::unique_lock<std::mutex>& lock) {
  const u64 bytes = size_bytes(parcels_.front());
  const bool was_in_sink = std::exchange(is_in_sink, true);
  const auto finish = [&] {
    lock.lock();
    is_in_sink = was_in_sink;
    undelivered_bytes_ -= bytes;
    ++delivered_;
    progress_.notify_all();
  };
  try {
    // It ends before the lock is taken again, since it may be the last to hold its sink.
    const Parcel parcel = std::move(parcels_.front());
    parcels_.pop_front();
    lock.unlock();
    send(parcel);
  } catch (...) {
    finish();
    throw;
  }
  finish();
}

}  // namespace reprise::detail
