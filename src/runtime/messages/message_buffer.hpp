#pragma once

#include <reprise/detail/function_ref.hpp>

#include "runtime/memory/memory_pool.hpp"
#include "runtime/messages/deliveries.hpp"

namespace reprise::detail {

/// Where one command's kernels print: see `ir::Prints`.
struct MessageSlot {
  Address counters = 0;
  Address records = 0;
  u64 record_words = 0;

  /// Makes a launch follow the copy that cleared its counters, and precede the one that fetches them.
  [[nodiscard]] Touch touch() const { return {counters, ir::kMessageCounters * sizeof(u32), true}; }
};

/// The host memory that one command prints into, from when it is issued until it settles.
class MessageBuffer {
 public:
  /// `parcel` has no records yet. There is no `host_pool` for a forwarded command, whose messages arrive as text.
  MessageBuffer(MemoryPool* host_pool, u64 record_words, Parcel parcel, Deliveries& deliveries);

  [[nodiscard]] u64 size_bytes() const;
  /// Queues the clearing of `counters`, what `command` does, and the fetching of `counters`.
  void enqueue(Backend& backend, QueueIndex queue, Place counters, FunctionRef<void(const MessageSlot&)> command) const;
  /// Posts the messages. A command whose input was never computed has none, even if it ran before that was known.
  void settle(bool had_its_inputs, std::vector<Message> forwarded = {});

 private:
  MemoryPool::Lease lease_;
  u64 record_words_;
  Parcel parcel_;
  Deliveries& deliveries_;
};

}  // namespace reprise::detail
