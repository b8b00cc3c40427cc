#pragma once

#include "backends/host/host_memory.hpp"
#include "backends/host/host_queues.hpp"

namespace reprise::host {

inline bool is_empty(const detail::LaunchGrid& grid) {
  return grid.counts[0] == 0 || grid.counts[1] == 0 || grid.counts[2] == 0;
}

class HostProgram : public detail::Program {
 public:
  /// Runs a whole launch. Different queues may do so at once. Every count is known and at least 1.
  virtual void run(detail::QueueIndex queue, const detail::LaunchGrid& grid, std::span<const u64> arguments,
                   const std::atomic<bool>& is_cancelled) const = 0;
  /// Of a launch with these counts, each at least 1, whatever its arguments and its data.
  [[nodiscard]] virtual Cost cost(const detail::LaunchGrid& /*grid*/) const { return kUnbounded; }
  /// Takes each of a `PlanLaunch::unwritten`, before the launch runs.
  virtual void forget(detail::Address /*address*/, u64 /*size_bytes*/) const {}

  /// Like `run`, but a count may be zero, or in memory.
  void launch(detail::QueueIndex queue, detail::LaunchGrid grid, std::span<const u64> arguments,
              const std::atomic<bool>& is_cancelled) const {
    if (is_cancelled || is_empty(grid)) return;
    if (grid.count_address != 0) grid.counts[0] = std::min<u64>(grid.counts[0], read_u32(grid.count_address));
    if (grid.counts[0] != 0) run(queue, grid, arguments, is_cancelled);
  }
};

}  // namespace reprise::host
