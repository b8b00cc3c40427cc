#include "backends/vulkan/command_writer.hpp"

#include <algorithm>
#include <cstring>

namespace reprise::vulkan {

CommandPool::CommandPool(const Context& context, VkCommandPoolCreateFlags flags) : context_(context) {
  const VkCommandPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .flags = flags,
                                     .queueFamilyIndex = context.adapter.queue_family};
  pool_ = {context, context.CreateCommandPool, context.DestroyCommandPool, info, "vkCreateCommandPool"};
}

VkCommandBuffer CommandPool::allocate() {
  const VkCommandBufferAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(context_.AllocateCommandBuffers(context_.device, &info, &commands), "vkAllocateCommandBuffers");
  return commands;
}

CommandWriter::CommandWriter(const Context& context, VkCommandBuffer commands, VkCommandBufferUsageFlags usage)
    : context_(context), commands_(commands) {
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, .flags = usage};
  check(context.BeginCommandBuffer(commands, &info), "vkBeginCommandBuffer");
}

void CommandWriter::dispatch(const Dispatch& dispatch) {
  before_dispatch(dispatch.writes_grid_records);
  const Pipeline& pipeline = dispatch.pipeline;
  const ArgumentLayout& layout = pipeline.arguments;
  std::array<u64, kMostPushBytes / 8> push{};
  if (dispatch.grid != nullptr) {
    push[kPushGrid] = (*dispatch.grid)[kGridFold];
    std::copy_n(&(*dispatch.grid)[kGridInvocations], 3, &push[kPushInvocations]);
  } else {
    push[kPushGrid] = dispatch.record->address + 1;
  }
  push[kPushTable] = dispatch.table;
  std::byte* entries = reinterpret_cast<std::byte*>(push.data()) + layout.first_entry_bytes;
  const auto gather = [&](auto all) {
    for (u32 entry = 0; entry < layout.pushed_entries; ++entry) {
      std::memcpy(entries + entry * sizeof all[0], &all[layout.used_words[entry]], sizeof all[0]);
    }
  };
  dispatch.table == 0 ? gather(dispatch.words) : gather(dispatch.slots);
  if (layout.spills()) push[layout.push_bytes / 8 - 1] = dispatch.spilled;

  if (std::exchange(bound_, pipeline.handle) != pipeline.handle) {
    context_.CmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, bound_);
  }
  context_.CmdPushConstants(commands_, pipeline.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, layout.push_bytes, push.data());
  if (dispatch.record != nullptr) {
    context_.CmdDispatchIndirect(commands_, dispatch.record->buffer, dispatch.record->offset_bytes);
  } else {
    const u64 x_and_y = (*dispatch.grid)[kGridDispatchXY];
    context_.CmdDispatch(commands_, static_cast<u32>(x_and_y), static_cast<u32>(x_and_y >> 32U),
                         static_cast<u32>((*dispatch.grid)[kGridDispatchZ]));
  }
}

void CommandWriter::copy(Position from, Position to, u64 size_bytes) {
  before_transfer();
  const VkBufferCopy region{from.offset_bytes, to.offset_bytes, size_bytes};
  context_.CmdCopyBuffer(commands_, from.buffer, to.buffer, 1, &region);
}

void CommandWriter::write(Position to, std::span<const u64> words) {
  before_transfer();
  constexpr std::size_t kMostWords = 65536 / 8;
  for (std::size_t first = 0; first < words.size(); first += kMostWords) {
    context_.CmdUpdateBuffer(commands_, to.buffer, to.offset_bytes + 8 * first,
                             8 * std::min(words.size() - first, kMostWords), &words[first]);
  }
}

void CommandWriter::stamp(VkQueryPool pool, Position to) {
  context_.CmdResetQueryPool(commands_, pool, 0, 1);
  full_barrier();
  context_.CmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
  context_.CmdCopyQueryPoolResults(commands_, pool, 0, 1, to.buffer, to.offset_bytes, sizeof(u64),
                                   VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
  full_barrier();
}

void CommandWriter::barrier() { dispatch_must_wait_ = transfer_must_wait_ = true; }

void CommandWriter::before_dispatch(bool writes_grid_records) {
  if (dispatch_must_wait_ && needs_full_barrier_) full_barrier();
  if (std::exchange(dispatch_must_wait_, false)) {
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                 VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
    context_.CmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                0, 1, &memory, 0, nullptr, 0, nullptr);
  }
  needs_full_barrier_ = needs_full_barrier_ || writes_grid_records;
}

void CommandWriter::before_transfer() {
  if (transfer_must_wait_) full_barrier();
  needs_full_barrier_ = true;
}

void CommandWriter::full_barrier(VkPipelineStageFlags more_stages, VkAccessFlags more_accesses) {
  dispatch_must_wait_ = transfer_must_wait_ = needs_full_barrier_ = false;
  constexpr VkPipelineStageFlags kStages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT;
  constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  constexpr VkAccessFlags kReads =
      VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_INDIRECT_COMMAND_READ_BIT;
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, kWrites, kWrites | kReads | more_accesses};
  context_.CmdPipelineBarrier(commands_, kStages, kStages | more_stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

VkCommandBuffer CommandWriter::finish() {
  full_barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  check(context_.EndCommandBuffer(commands_), "vkEndCommandBuffer");
  return commands_;
}

}  // namespace reprise::vulkan
