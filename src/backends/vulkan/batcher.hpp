#pragma once

#include "backends/vulkan/command_writer.hpp"
#include "backends/vulkan/grid_kernels.hpp"
#include "backends/vulkan/submitter.hpp"

namespace reprise::vulkan {

/// Gathers one queue's eager commands into command buffers, with a barrier only where their bytes conflict.
class Batcher {
 public:
  Batcher(const Context& context, Submitter& submitter, detail::QueueIndex queue, GridKernels& kernels,
          BlockPool& blocks);

  void launch(const detail::Launch& launch);
  void copy(Position from, Position to, u64 size_bytes);
  void write(Position to, std::span<const u64> words);
  void stamp(Position to);
  /// Submits what has been gathered.
  void flush();
  void signal();

 private:
  /// The command buffer, ready for a command that uses `touches` and `more`.
  CommandWriter& prepare(std::span<const detail::Touch> touches, std::span<const detail::Touch> more = {});
  void count_command();
  /// Device memory for one launch's own use. It is handed out in a ring, and barriers make its reuse safe.
  Position take_scratch(u64 bytes);

  struct Submitted {
    VkCommandBuffer commands;
    detail::Point point;
  };

  const Context& context_;
  Submitter& submitter_;
  detail::QueueIndex queue_;
  GridKernels& kernels_;
  BlockPool& blocks_;

  CommandPool pool_;
  std::deque<Submitted> submitted_;
  detail::Point signalled_ = 0;
  std::optional<CommandWriter> writer_;
  u32 commands_ = 0;
  /// Since the last barrier.
  std::vector<detail::Touch> touched_;

  /// One query serves every stamp, since a queue runs the commands on a query in their order.
  Owned<VkQueryPool> clock_query_;
  BlockPool::Block scratch_;
  u64 scratch_used_bytes_ = 0;
  std::vector<u64> spilled_;
};

}  // namespace reprise::vulkan
