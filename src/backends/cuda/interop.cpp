#include "backends/cuda/interop.hpp"

#include <fmt/core.h>

#include <array>

#include "base/errors.hpp"

namespace reprise::cuda {

Interop::Interop(const Context& context, int device, std::deque<Queue>& queues)
    : context_(context), device_(device), queues_(queues), event_(context) {}

bool Interop::examine(detail::Address address, u64 size_bytes) {
  const Context::Scope scope(context_);
  const Driver& driver = context_.driver;
  const auto refuse = [&](std::string_view what) {
    return detail::bad_argument("wrap", "pointer",
                                fmt::format("memory of cuda:{}, or managed or pinned memory", device_),
                                fmt::format("{} bytes at {:#x}, {}", size_bytes, address, what));
  };
  u32 type = 0;
  // An illegal address would lose the card for the whole process, so both ends are looked up.
  for (const detail::Address byte : {address, address + size_bytes - 1}) {
    type = 0;
    u64 on_card = 0;
    int ordinal = 0;
    u32 is_managed = 0;
    std::array attributes{PointerAttribute::memory_type, PointerAttribute::device_ordinal, PointerAttribute::is_managed,
                          PointerAttribute::device_pointer};
    std::array<void*, attributes.size()> values{&type, &ordinal, &is_managed, &on_card};
    // Unlike the call for one attribute, this answers with zeros for a pointer that it does not know.
    context_.check(driver.pointer_attributes(attributes.size(), attributes.data(), values.data(), byte),
                   "look up a pointer");
    if (type == 0) {
      throw refuse(byte == address ? "which CUDA does not know; wrap ordinary host memory on the cpu device"
                                   : "which run past the end of their allocation");
    }
    if (type != kMemoryTypeHost && is_managed == 0 && ordinal != device_) {
      throw refuse(fmt::format("which are on cuda:{}", ordinal));
    }
    if (on_card != byte) throw refuse("which the card does not have at that address");
  }
  return type == kMemoryTypeHost;
}

void Interop::order(CudaStream first, CudaStream second) {
  const Context::Scope scope(context_);
  const Driver& driver = context_.driver;
  if (event_.get() == nullptr)
    context_.check(driver.event_create(event_.out(), kEventWithoutTiming), "create an event");
  context_.check(driver.event_record(event_.get(), static_cast<StreamHandle>(first.handle)),
                 "record an event on a stream, which must be this card's");
  context_.check(driver.stream_wait_event(static_cast<StreamHandle>(second.handle), event_.get(), 0),
                 "make a stream wait for an event");
}

void Interop::in_context(detail::FunctionRef<void()> body) {
  const Context::Scope scope(context_);
  body();
}

bool Interop::reaches(detail::NativeStreams& source) {
  const auto& peer = static_cast<const Interop&>(source);
  if (peer.device_ == device_) return true;
  const Context::Scope scope(context_);
  int is_possible = 0;
  context_.driver.peer_possible(&is_possible, device_, peer.device_);
  if (is_possible == 0) return false;
  const Result result = context_.driver.peer_enable(peer.context_.handle(), 0);
  return result == Result::success || result == Result::peer_access_already_enabled;
}

void Interop::copy_from(detail::QueueIndex queue, detail::NativeStreams& source, detail::Address from,
                        detail::Address to, u64 size_bytes) {
  const Context::Scope scope(context_);
  const auto& peer = static_cast<const Interop&>(source);
  const Driver& driver = context_.driver;
  const StreamHandle stream = queues_[queue].lend();
  context_.check(peer.device_ == device_
                     ? driver.copy(to, from, size_bytes, stream)
                     : driver.peer_copy(to, context_.handle(), from, peer.context_.handle(), size_bytes, stream),
                 "copy from another device");
}

}  // namespace reprise::cuda
