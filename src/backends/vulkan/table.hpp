#pragma once

#include "backends/vulkan/batcher.hpp"
#include "backends/vulkan/schedule.hpp"

namespace reprise::vulkan {

/// What one replay in flight needs: the words that kernels read, and command buffers that were recorded for them.
class Table {
 public:
  /// A section outside all loops, and a batch of turns of the loop that ends it.
  struct Stage {
    VkCommandBuffer section = VK_NULL_HANDLE;
    /// The same with direct dispatches, which start sooner, for replays that the table `fits`.
    VkCommandBuffer fitted_section = VK_NULL_HANDLE;
    VkCommandBuffer batch = VK_NULL_HANDLE;
  };

  /// `gate` may be null if the schedule does not use it. `words` are those of the first replay, as for `fill`.
  Table(const Context& context, const detail::Plan& plan, const Schedule& schedule, const Pipeline* gate,
        std::span<const u64> words, BlockPool& device_blocks, BlockPool& host_blocks);

  /// Writes the constants, before the first replay.
  void initialise(Batcher& batcher) const;
  [[nodiscard]] Position position(detail::Slot slot = 0) const { return *words_ + u64{8} * slot; }
  [[nodiscard]] std::span<const Stage> stages() const { return stages_; }
  /// Whether a replay has the grids that the first one had.
  [[nodiscard]] bool fits(std::span<const u64> words) const;

  // These are for when the device is not using the table.

  /// Takes a replay's words, followed by the records of its variable grids.
  void fill(std::span<const u64> words) const;
  [[nodiscard]] bool is_in_loop() const;

 private:
  class Recorder;

  /// Whether the host writes the words itself. If not, each replay starts with a copy.
  [[nodiscard]] bool is_mapped() const { return words_->host != nullptr; }

  const detail::Plan& plan_;
  const Schedule& schedule_;
  std::vector<u64> first_grids_;
  BlockPool::Block words_;
  /// The region that runs next, and then what `fill` took.
  BlockPool::Block host_words_;
  CommandPool pool_;
  std::vector<Stage> stages_;
};

}  // namespace reprise::vulkan
