#include "backends/vulkan/memory.hpp"

#include <algorithm>
#include <bit>

namespace reprise::vulkan {
namespace {

using detail::MemoryKind;

constexpr u64 kSlabBytes = u64{256} << 10U;

u32 choose_type(const VkPhysicalDeviceMemoryProperties& memory, u32 allowed, MemoryKind kind) {
  constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  constexpr VkMemoryPropertyFlags kMapped = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  constexpr VkMemoryPropertyFlags kCached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  const VkMemoryPropertyFlags needed = kind == MemoryKind::device ? kLocal : kMapped;
  const VkMemoryPropertyFlags ideal = kind == MemoryKind::host_cached ? kMapped | kCached : needed;
  // Caching counts most, as the highest of these bits. Types with any other need features that we do not enable.
  u32 best = memory.memoryTypeCount;
  for (u32 index = 0; index < memory.memoryTypeCount; ++index) {
    const VkMemoryPropertyFlags flags = memory.memoryTypes[index].propertyFlags;
    if ((allowed >> index & 1U) == 0 || (flags & needed) != needed || (flags & ~(kLocal | kMapped | kCached)) != 0)
      continue;
    if (best == memory.memoryTypeCount || (flags ^ ideal) < (memory.memoryTypes[best].propertyFlags ^ ideal))
      best = index;
  }
  if (best == memory.memoryTypeCount)
    throw Error(ErrorCode::unsupported, "the Vulkan driver has no memory for buffers");
  return best;
}

}  // namespace

Memory::Memory(const Context& context, MemoryKind kind, u64 bytes) {
  size_bytes = bytes;
  allocate(context, kind, bytes);
  if (address % kMemoryAlignment == 0) return;
  // Only software drivers come here. A GPU would round the padding up to a whole page.
  buffer_ = {};
  memory_ = {};
  allocate(context, kind, bytes + kMemoryAlignment);
  padding_bytes_ = (0 - address) % kMemoryAlignment;
  address += padding_bytes_;
  if (host != nullptr) host += padding_bytes_;
}

void Memory::allocate(const Context& context, MemoryKind kind, u64 bytes) {
  const VkBufferCreateInfo buffer{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = bytes,
                                  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                           VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                                           VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                           VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT};
  buffer_ = {context, context.CreateBuffer, context.DestroyBuffer, buffer, "vkCreateBuffer"};
  VkMemoryRequirements needs;
  context.GetBufferMemoryRequirements(context.device, buffer_, &needs);

  const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo memory{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                    .pNext = &flags,
                                    .allocationSize = needs.size,
                                    .memoryTypeIndex = choose_type(context.adapter.memory, needs.memoryTypeBits, kind)};
  const VkPhysicalDeviceMemoryProperties& heaps = context.adapter.memory;
  if (needs.size > heaps.memoryHeaps[heaps.memoryTypes[memory.memoryTypeIndex].heapIndex].size) {
    throw Error(ErrorCode::out_of_memory, "the allocation is larger than its whole Vulkan heap");
  }
  memory_ = {context, context.AllocateMemory, context.FreeMemory, memory, "vkAllocateMemory"};
  check(context.BindBufferMemory(context.device, buffer_, memory_, 0), "vkBindBufferMemory");

  const VkBufferDeviceAddressInfo whole{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer_};
  address = context.GetBufferDeviceAddress(context.device, &whole);
  if (kind == MemoryKind::device) return;
  void* mapped = nullptr;
  check(context.MapMemory(context.device, memory_, 0, VK_WHOLE_SIZE, 0, &mapped), "vkMapMemory");
  host = static_cast<std::byte*>(mapped);
}

struct BlockPool::Slab {
  Slab(const Context& context, MemoryKind kind, u64 block_bytes)
      : memory(context, kind, std::max(block_bytes, kSlabBytes)) {
    for (u64 offset = 0; offset < memory.size_bytes; offset += block_bytes) blocks.push_back(memory.at(offset));
    for (const Position& block : blocks) free.push_back(&block);
  }

  Memory memory;
  std::vector<Position> blocks;
  std::vector<const Position*> free;
};

void BlockPool::GiveBack::operator()(const Position* block) const {
  const std::lock_guard lock(pool->mutex_);
  slab->free.push_back(block);
}

BlockPool::Block BlockPool::take(u64 bytes) {
  const u64 block_bytes = std::bit_ceil(std::max(bytes, kMemoryAlignment));
  const std::lock_guard lock(mutex_);
  std::erase_if(slabs_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Slab> slab;
  for (auto [entry, end] = slabs_.equal_range(block_bytes); entry != end && (!slab || slab->free.empty()); ++entry) {
    slab = entry->second.lock();
  }
  if (!slab || slab->free.empty()) {
    slab = std::make_shared<Slab>(context_, kind_, block_bytes);
    slabs_.emplace(block_bytes, slab);
    if (block_bytes < kSlabBytes) newest_[block_bytes] = slab;
  }
  const Position* block = slab->free.back();
  slab->free.pop_back();
  return {block, {this, std::move(slab)}};
}

}  // namespace reprise::vulkan
