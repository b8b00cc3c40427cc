#include "backends/vulkan/memory.hpp"

#include <algorithm>
#include <bit>
#include <optional>

namespace reprise::vulkan {
namespace {

using detail::MemoryKind;

constexpr u64 kSlabBytes = u64{256} << 10U;

constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags kMapped = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags kCached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;

std::optional<u32> choose_type(const VkPhysicalDeviceMemoryProperties& memory, u32 allowed,
                               VkMemoryPropertyFlags needed, VkMemoryPropertyFlags wanted) {
  const VkMemoryPropertyFlags ideal = needed | wanted;
  // Caching counts most, as the highest of these bits. Types with any other need features that we do not enable.
  std::optional<u32> best;
  for (u32 index = 0; index < memory.memoryTypeCount; ++index) {
    const VkMemoryPropertyFlags flags = memory.memoryTypes[index].propertyFlags;
    if ((allowed >> index & 1U) == 0 || (flags & needed) != needed || (flags & ~(kLocal | kMapped | kCached)) != 0)
      continue;
    if (!best || (flags ^ ideal) < (memory.memoryTypes[*best].propertyFlags ^ ideal)) best = index;
  }
  return best;
}

/// Nothing if the device has no such memory.
std::optional<Owned<VkDeviceMemory>> allocate_with(const Context& context, const VkMemoryRequirements& needs,
                                                   VkMemoryPropertyFlags needed, VkMemoryPropertyFlags wanted = 0) {
  const VkPhysicalDeviceMemoryProperties& heaps = context.adapter.memory;
  const std::optional<u32> type = choose_type(heaps, needs.memoryTypeBits, needed, wanted);
  if (!type) return std::nullopt;
  if (needs.size > heaps.memoryHeaps[heaps.memoryTypes[*type].heapIndex].size) {
    throw Error(ErrorCode::out_of_memory, "the allocation is larger than its whole Vulkan heap");
  }
  const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo memory{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                    .pNext = &flags,
                                    .allocationSize = needs.size,
                                    .memoryTypeIndex = *type};
  return Owned<VkDeviceMemory>(context, context.AllocateMemory, context.FreeMemory, memory, "vkAllocateMemory");
}

/// Many cards let the host reach only 256 MiB of their memory, which all programs share.
std::optional<Owned<VkDeviceMemory>> allocate_mapped_if_room(const Context& context,
                                                             const VkMemoryRequirements& needs) {
  try {
    return allocate_with(context, needs, kLocal | kMapped);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    return std::nullopt;
  }
}

}  // namespace

Memory::Memory(const Context& context, MemoryKind kind, u64 bytes, Mapping mapping) {
  size_bytes = bytes;
  allocate(context, kind, bytes, mapping);
  if (address % kMemoryAlignment == 0) return;
  // Only software drivers come here. A GPU would round the padding up to a whole page.
  buffer_ = {};
  memory_ = {};
  host = nullptr;
  allocate(context, kind, bytes + kMemoryAlignment, mapping);
  padding_bytes_ = (0 - address) % kMemoryAlignment;
  address += padding_bytes_;
  if (host != nullptr) host += padding_bytes_;
}

void Memory::allocate(const Context& context, MemoryKind kind, u64 bytes, Mapping mapping) {
  const VkBufferCreateInfo buffer{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = bytes,
                                  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                           VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                                           VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                           VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT};
  buffer_ = {context, context.CreateBuffer, context.DestroyBuffer, buffer, "vkCreateBuffer"};
  VkMemoryRequirements needs;
  context.GetBufferMemoryRequirements(context.device, buffer_, &needs);

  std::optional<Owned<VkDeviceMemory>> memory;
  if (kind != MemoryKind::device) {
    memory = allocate_with(context, needs, kMapped, kind == MemoryKind::host_cached ? kCached : 0);
  } else if (mapping == Mapping::where_possible) {
    memory = allocate_mapped_if_room(context, needs);
  }
  const bool is_mapped = memory.has_value();
  if (kind == MemoryKind::device && !is_mapped) memory = allocate_with(context, needs, kLocal);
  if (!memory) throw Error(ErrorCode::unsupported, "the Vulkan driver has no memory for buffers");
  memory_ = std::move(*memory);
  check(context.BindBufferMemory(context.device, buffer_, memory_, 0), "vkBindBufferMemory");

  const VkBufferDeviceAddressInfo whole{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer_};
  address = context.GetBufferDeviceAddress(context.device, &whole);
  if (!is_mapped) return;
  void* mapped = nullptr;
  check(context.MapMemory(context.device, memory_, 0, VK_WHOLE_SIZE, 0, &mapped), "vkMapMemory");
  host = static_cast<std::byte*>(mapped);
}

struct BlockPool::Slab {
  Slab(const Context& context, MemoryKind kind, u64 block_bytes, Mapping mapping)
      : memory(context, kind, std::max(block_bytes, kSlabBytes), mapping) {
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
    slab = std::make_shared<Slab>(context_, kind_, block_bytes, mapping_);
    slabs_.emplace(block_bytes, slab);
    if (block_bytes < kSlabBytes) newest_[block_bytes] = slab;
  }
  const Position* block = slab->free.back();
  slab->free.pop_back();
  return {block, {this, std::move(slab)}};
}

}  // namespace reprise::vulkan
