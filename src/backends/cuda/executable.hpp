#pragma once

#include <mutex>
#include <unordered_map>

#include "backends/cuda/graph.hpp"
#include "backends/cuda/grid_choice.hpp"

namespace reprise::cuda {

/// Keeps tables for later plans, because freeing device memory waits for everything that the card is running.
class TablePool {
 public:
  explicit TablePool(const Context& context) : context_(context) {}
  std::unique_ptr<Memory> take(u64 word_count);
  void give_back(std::unique_ptr<Memory> table) noexcept;

 private:
  static constexpr std::size_t kMostSpare = 256;

  const Context& context_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Memory>> spare_;
};

/// A plan's graphs and tables. Replays on one queue run one after another, so each queue needs one table.
class Executable final : public detail::Executable {
 public:
  Executable(const Context& context, const ServiceKernels& services, TablePool& tables,
             std::shared_ptr<const detail::Plan> plan, bool overlaps_launches, Replays replays = Replays::as_graphs);
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;
  ~Executable() override;

  /// The caller makes the context current.
  void replay(detail::QueueIndex index, Queue& queue, std::span<const u64> words);

 private:
  struct Built {
    std::vector<u32> blocks;
    std::unique_ptr<Graph> graph;
  };
  struct OnQueue {
    std::unique_ptr<Memory> table;
    GridChoice choice;
    std::array<Built, GridChoice::kMaxGraphs> graphs;
  };

  std::unique_ptr<Memory> make_table(Queue& queue);

  const Context& context_;
  const ServiceKernels& services_;
  TablePool& tables_;
  std::shared_ptr<const detail::Plan> plan_;
  bool overlaps_launches_;
  Replays replays_;
  /// A launch for each distinct grid that depends on a replay's words, and for every such launch, its place here.
  std::vector<const detail::PlanLaunch*> sizes_;
  std::unordered_map<const detail::PlanLaunch*, std::size_t> size_of_;
  std::vector<BlockNeed> needs_;
  std::array<OnQueue, detail::kQueueCount> on_queues_;
};

}  // namespace reprise::cuda
