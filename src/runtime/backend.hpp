#pragma once

// All that the runtime asks of a device. Ordering between streams, pooling, staging, failures and recordings are
// written once, above this line.

#include <reprise/device.hpp>

#include <array>
#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ir/lower.hpp"
#include "runtime/plan.hpp"

namespace reprise::detail {

/// Where kernels find a byte. Never zero, and no two live `Memory` objects overlap.
using Address = u64;

/// Streams share this many queues. A back end may map them onto fewer native ones.
inline constexpr u32 kQueueCount = 4;
using QueueIndex = u32;

/// The n-th `signal` of a queue is its point n. Point 0 is always reached.
using Point = u64;

/// Kernels and copies can use all three. Host memory is coherent: the device sees what the host wrote before a
/// command was queued, and the host sees what the device wrote before a point that is reached.
enum class MemoryKind : u8 { device, host_cached, host_write_combined };

// The runtime destroys a Memory, Program or Executable on any thread, but only when no queued command uses it, and
// before its back end. Destructors do not throw.

/// One allocation from the driver, aligned to 256 bytes. The runtime's pool divides it.
class Memory {
 public:
  virtual ~Memory() = default;

  Address address = 0;
  /// Null for `MemoryKind::device`.
  std::byte* host = nullptr;
  u64 size_bytes = 0;
  /// Whether it came filled with zeros. Otherwise it may hold what another process left there.
  bool is_zeroed = false;
};

class Program {
 public:
  virtual ~Program() = default;

  /// The kernel's name, which only a trace sets and reads.
  std::string name_in_trace;
};

class Executable {
 public:
  virtual ~Executable() = default;
};

/// How a program will be launched.
enum class Use : u8 { eager, replayed, loop_control };

struct Variant {
  Use use = Use::eager;
  /// The runtime has checked that no buffer that the kernel writes overlaps another of its buffers.
  bool disjoint = false;
};

struct LaunchGrid {
  /// With `threads`, invocations past a count do not run, and the kernel has no barrier or subgroup operation.
  GridUnit unit = GridUnit::threads;
  /// Each is at least 1, and the launch has at most 2^48 invocations. The back end folds what its driver cannot take.
  std::array<u64, 3> counts{1, 1, 1};
  /// If not zero, the count on the first axis is the lesser of `counts[0]` and the u32 there when the launch runs.
  Address count_address = 0;
};

/// Bytes that a command uses. What a kernel writes to report a fault is not listed.
struct Touch {
  Address address = 0;
  u64 size_bytes = 0;
  bool writes = false;
};

/// Whether the two share a byte that one of them writes.
constexpr bool conflict(const Touch& left, const Touch& right) {
  return (left.writes || right.writes) && left.address < right.address + right.size_bytes &&
         right.address < left.address + left.size_bytes;
}

struct Launch {
  Program* program = nullptr;
  LaunchGrid grid;
  /// See `ir::word_count`.
  std::span<const u64> arguments;
  std::span<const Touch> touches;
};

struct Place {
  const Memory* memory = nullptr;
  u64 offset_bytes = 0;
};

class Forwarder;
class Interop;
class MemoryChecker;

/// Every failure is an `Error`. A command that throws has queued nothing, and only `device_lost` is final: after it,
/// no call may hang.
class Backend {
 public:
  virtual ~Backend() = default;

  // ---- Any thread may call these at any time.

  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  [[nodiscard]] virtual ir::LoweringOptions lowering() const = 0;
  /// `size_bytes` is a multiple of 256, at most `max_buffer_bytes`. Throws `out_of_memory`.
  virtual std::unique_ptr<Memory> allocate(MemoryKind kind, u64 size_bytes) = 0;
  /// `kernel` is lowered, and within the limits in `info()`. Throws `unsupported` by name, or `compile_failed`.
  virtual std::shared_ptr<Program> compile(const ir::Kernel& kernel, Variant variant) = 0;
  virtual std::string source(const ir::Kernel& kernel) = 0;
  /// The plan has at least one step.
  virtual std::unique_ptr<Executable> instantiate(std::shared_ptr<const Plan> plan) = 0;
  /// The last point of `queue` whose commands have all finished. Cheap, and does not wait.
  virtual Point reached(QueueIndex queue) = 0;
  /// Waits for a point that was signalled. False if `timeout` passed first.
  virtual bool wait(QueueIndex queue, Point point, std::chrono::nanoseconds timeout) = 0;
  /// The time from one `stamp` to another, of any queues; negative if `to` is the earlier.
  [[nodiscard]] virtual std::chrono::nanoseconds time_between(u64 from, u64 to) const = 0;

  // ---- The runtime makes one of these calls at a time. None waits for the device or keeps the spans it was given.
  // A queue's commands behave as if run in order, and need not start before its next `signal`.

  virtual void launch(QueueIndex queue, const Launch& launch) = 0;
  /// Between memories of any kinds. The ranges are not empty, have any alignment and do not overlap.
  virtual void copy(QueueIndex queue, Place from, Place to, u64 size_bytes) = 0;
  /// `words` are the plan's `replay_words`. Other replays of `executable` may be in flight, on any queue.
  virtual void replay(QueueIndex queue, Executable& executable, std::span<const u64> words) = 0;
  /// Starts all that is queued, and ends the queue's next point.
  virtual void signal(QueueIndex queue) = 0;
  /// Later commands of `queue` follow `point` of `other`, which was signalled.
  virtual void follow(QueueIndex queue, QueueIndex other, Point point) = 0;
  /// Writes the device's clock, a u64, to aligned host memory, after the commands before it have ended and before
  /// those after it start. Throws `unsupported` on a device with no clock.
  virtual void stamp(QueueIndex queue, Place to) = 0;

  /// Called at most once, before any allocation. From then on a back end that can do so looks for data races and
  /// reads of unwritten memory; the others give null.
  virtual MemoryChecker* check_memory() { return nullptr; }
  /// Null unless the device is another process's. Any thread may call it.
  virtual Forwarder* forwarder() { return nullptr; }
  /// Null unless the device can share memory and order with other code or other devices. Any thread may call it.
  virtual Interop* interop() { return nullptr; }
};

/// What a back end finds on this machine: devices named `cuda:0` and so on, or why there are none.
struct Discovery {
  std::vector<DeviceInfo> devices;
  std::string reason;
  std::string remedy;
};

}  // namespace reprise::detail
