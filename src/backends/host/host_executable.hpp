#pragma once

#include "backends/host/host_program.hpp"

namespace reprise::host {

/// A plan, which a replay walks through in order. That satisfies every `after`.
class HostExecutable final : public detail::Executable {
 public:
  explicit HostExecutable(std::shared_ptr<const detail::Plan> plan);

  /// `words` are the plan's `replay_words`. Its time follows the plan's distinct programs and counts, not its launches.
  [[nodiscard]] Cost cost(std::span<const u64> words) const;
  void run(detail::QueueIndex queue, std::span<const u64> words, const std::atomic<bool>& is_cancelled) const;

 private:
  /// Launches that have the same program and counts.
  struct Alike {
    const detail::PlanLaunch* launch = nullptr;
    u32 count = 0;
  };

  std::shared_ptr<const detail::Plan> plan_;
  /// Nothing, if the plan has a loop.
  std::optional<std::vector<Alike>> launches_;
};

}  // namespace reprise::host
