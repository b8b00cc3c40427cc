#pragma once

#include "backends/vulkan/grid_record.hpp"
#include "backends/vulkan/memory.hpp"
#include "backends/vulkan/pipeline.hpp"

namespace reprise::vulkan {

/// Owns command buffers. One thread at a time may use it, or record into any of them.
class CommandPool {
 public:
  CommandPool(const Context& context, VkCommandPoolCreateFlags flags);

  VkCommandBuffer allocate();

 private:
  const Context& context_;
  Owned<VkCommandPool> pool_;
};

struct Dispatch {
  const Pipeline& pipeline;
  /// If null, the kernel reads its grid from `record`.
  const GridRecord* grid = nullptr;
  /// If set, the grid record on the device that gives the number of groups.
  const Position* record = nullptr;
  /// All of the kernel's argument words, or all of their slots in `table`.
  std::span<const u64> words = {};
  std::span<const detail::Slot> slots = {};
  detail::Address table = 0;
  /// Where the entries lie that do not fit in push constants.
  detail::Address spilled = 0;
  bool writes_grid_records = false;
};

/// Records one command buffer.
class CommandWriter {
 public:
  CommandWriter(const Context& context, VkCommandBuffer commands, VkCommandBufferUsageFlags usage);

  void dispatch(const Dispatch& dispatch);
  void copy(Position from, Position to, u64 size_bytes);
  /// The words travel in the command buffer.
  void write(Position to, std::span<const u64> words);
  /// Writes the clock to `to` through the one query of `pool`, between barriers.
  void stamp(VkQueryPool pool, Position to);
  /// Later commands follow all earlier ones.
  void barrier();
  /// Ends with a barrier that covers the host too, so no command buffer need know of the one before it.
  VkCommandBuffer finish();

 private:
  // A barrier is written when the command after it is known. Between kernels it names the compute stage alone, as
  // drivers may flush more caches, or stall the fetching of commands, for the others.
  void before_dispatch(bool writes_grid_records);
  void before_transfer();
  void full_barrier(VkPipelineStageFlags more_stages = 0, VkAccessFlags more_accesses = 0);

  const Context& context_;
  VkCommandBuffer commands_;
  VkPipeline bound_ = VK_NULL_HANDLE;
  bool dispatch_must_wait_ = false;
  bool transfer_must_wait_ = false;
  /// There has been a transfer, or a write of grid records, since the last full barrier.
  bool needs_full_barrier_ = false;
};

}  // namespace reprise::vulkan
