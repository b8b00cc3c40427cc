#pragma once

#include <optional>
#include <unordered_map>

#include "remote/protocol.hpp"
#include "runtime/stream_state.hpp"

namespace reprise::detail::remote {

/// The device memory that a client holds, by its handles. Every place that the client names is looked up here, and a
/// bad one is a `Violation`.
class LentMemory {
 public:
  struct Allocation {
    u64 size_bytes = 0;
    /// Null until the device has had room for it.
    std::shared_ptr<Storage> storage = {};
    /// When it holds nothing of anyone else's. Unset until that is under way.
    std::optional<Moment> zeroed = {};
  };
  struct Part {
    std::shared_ptr<Allocation> allocation;
    ByteRange range;
  };

  explicit LentMemory(DeviceState& device);

  void allocate(u32 handle, u64 size_bytes);
  /// The memory stays until the commands and recordings that use it have gone.
  void free(u32 handle);

  [[nodiscard]] Part find(u64 place, u64 size_bytes) const;
  /// `type` is one that a buffer can have.
  [[nodiscard]] Part find(u64 place, u64 count, ElementType type) const;

  /// The memory, for the next command of `stream`. Throws `out_of_memory`.
  const std::shared_ptr<Storage>& ready(Allocation& allocation, StreamState& stream);
  AnyBuffer buffer(const Part& part, ElementType type, StreamState& stream);

 private:
  void take_from_device(Allocation& allocation);
  void zero(Allocation& allocation, StreamState& stream);

  DeviceState& device_;
  std::unordered_map<u64, std::shared_ptr<Allocation>> allocations_;
  std::shared_ptr<const MemoryPool::Lease> zeros_;
};

}  // namespace reprise::detail::remote
