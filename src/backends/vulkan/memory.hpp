#pragma once

#include <map>
#include <mutex>

#include "backends/vulkan/context.hpp"

namespace reprise::vulkan {

inline constexpr u64 kMemoryAlignment = 256;

/// A byte of memory, as transfer commands, kernels and the host each name it.
struct Position {
  VkBuffer buffer = VK_NULL_HANDLE;
  u64 offset_bytes = 0;
  detail::Address address = 0;
  /// Null in device memory that is not mapped.
  std::byte* host = nullptr;

  Position operator+(u64 bytes) const {
    return {buffer, offset_bytes + bytes, address + bytes, host == nullptr ? nullptr : host + bytes};
  }
};

/// Device memory is mapped only on request, and only while the device has room that the host can reach.
enum class Mapping : u8 { only_host_memory, where_possible };

/// One allocation, and a buffer over all of it.
class Memory final : public detail::Memory {
 public:
  Memory(const Context& context, detail::MemoryKind kind, u64 bytes, Mapping mapping = Mapping::only_host_memory);

  [[nodiscard]] Position at(u64 offset_bytes) const {
    return Position{buffer_, padding_bytes_, address, host} + offset_bytes;
  }

 private:
  void allocate(const Context& context, detail::MemoryKind kind, u64 bytes, Mapping mapping);

  Owned<VkDeviceMemory> memory_;
  Owned<VkBuffer> buffer_;
  u64 padding_bytes_ = 0;
};

/// The back end's own small pieces of memory. Drivers allocate slowly, and some only 4,096 times.
class BlockPool {
  struct Slab;
  struct GiveBack {
    BlockPool* pool;
    std::shared_ptr<Slab> slab;
    void operator()(const Position* block) const;
  };

 public:
  using Block = std::unique_ptr<const Position, GiveBack>;

  BlockPool(const Context& context, detail::MemoryKind kind, Mapping mapping = Mapping::only_host_memory)
      : context_(context), kind_(kind), mapping_(mapping) {}

  /// The block must not outlive the pool.
  Block take(u64 bytes);

 private:
  const Context& context_;
  detail::MemoryKind kind_;
  Mapping mapping_;
  std::mutex mutex_;
  /// By the size of their blocks. A slab lasts as long as one of them is taken, or it is the newest of its size.
  std::multimap<u64, std::weak_ptr<Slab>> slabs_;
  std::map<u64, std::shared_ptr<Slab>> newest_;
};

}  // namespace reprise::vulkan
