#pragma once

#include <atomic>
#include <list>

#include "backends/vulkan/batcher.hpp"
#include "backends/vulkan/table.hpp"

namespace reprise::vulkan {

class Executable final : public detail::Executable {
 public:
  Executable(const Context& context, std::shared_ptr<const detail::Plan> plan, GridKernels& kernels,
             BlockPool& device_blocks, BlockPool& host_blocks);

  void replay(std::span<const u64> words, detail::QueueIndex queue, Batcher& batcher, Submitter& submitter);

 private:
  class Replay;

  struct Seat {
    std::unique_ptr<Table> table;
    /// Replays that were given this table and have rounds left to submit.
    std::atomic<u32> replays = 0;
    /// When the last round that was submitted ends.
    std::atomic<Tick> busy_until = 0;
  };

  Seat& choose_seat(std::span<const u64> words, detail::QueueIndex queue, Batcher& batcher, Submitter& submitter);

  const Context& context_;
  std::shared_ptr<const detail::Plan> plan_;
  Schedule schedule_;
  const Pipeline* gate_;
  BlockPool& device_blocks_;
  BlockPool& host_blocks_;
  /// For each queue, the one used longest ago first.
  std::array<std::list<Seat>, detail::kQueueCount> seats_;
};

}  // namespace reprise::vulkan
