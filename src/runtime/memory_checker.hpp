#pragma once

// What the runtime tells, and asks, a back end that knows which bytes were ever written.

#include <optional>

#include "runtime/backend.hpp"

namespace reprise::detail {

/// Both calls are commands, and follow the rules of a back end's queue calls.
class MemoryChecker {
 public:
  virtual ~MemoryChecker() = default;

  /// These bytes have a new owner, for whom nothing has written them.
  virtual void forget(QueueIndex queue, Address address, u64 size_bytes) = 0;
  /// Sets `first`, which outlives the command, to the first of `count` elements that nothing has written, if any.
  virtual void find_unwritten(QueueIndex queue, Address address, ElementType type, u64 count,
                              std::optional<u64>& first) = 0;
};

}  // namespace reprise::detail
