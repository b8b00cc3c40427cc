#pragma once

// What the runtime asks of a back end whose addresses are pointers that other code can use.

#include <reprise/interop.hpp>

#include "runtime/backend.hpp"
#include "runtime/interop/shared_ranges.hpp"

namespace reprise::detail {

/// The calls that take a queue follow the rules of a back end's queue calls. Any thread may make the others.
class NativeStreams {
 public:
  virtual ~NativeStreams() = default;

  /// The queue's own stream, which other code is about to use.
  virtual CudaStream lend(QueueIndex queue) = 0;
  virtual void follow(QueueIndex queue, CudaStream foreign) = 0;
  /// Later work on `foreign` follows the queue's commands so far.
  virtual void lead(QueueIndex queue, CudaStream foreign) = 0;
  /// Calls `body` with the card's context current.
  virtual void in_context(FunctionRef<void()> body) = 0;

  /// Whether the driver can copy from `source` without the host's memory.
  virtual bool reaches(NativeStreams& source) = 0;
  virtual void copy_from(QueueIndex queue, NativeStreams& source, Address from, Address to, u64 size_bytes) = 0;
};

/// As it stands, it serves a back end that runs on the host.
class Interop {
 public:
  virtual ~Interop() = default;

  [[nodiscard]] virtual NativeDevice native_device() const { return {}; }
  /// Throws `invalid_argument` unless kernels can use these bytes. True if a copy must treat them as the host's.
  virtual bool examine(Address /*address*/, u64 /*size_bytes*/) { return false; }
  /// Null on the host.
  virtual NativeStreams* streams() { return nullptr; }
  /// A queue call, for a `MemoryChecker`: other code has written these bytes.
  virtual void note_written(QueueIndex /*queue*/, Address /*address*/, u64 /*size_bytes*/) {}

  SharedRanges shared_ranges;
};

}  // namespace reprise::detail
