#pragma once

#include <reprise/types.hpp>

#include <atomic>
#include <vector>

namespace reprise::cpu {

/// Keeps a pool's threads on different cores, without pinning them. Linux often wakes a thread on its waker's core,
/// above all in a virtual machine, and takes milliseconds to part the two: longer than most launches.
class Whereabouts {
 public:
  explicit Whereabouts(u32 seats);

  /// Notes the core of the calling thread, which has `seat`. If a lower seat was last seen there, it first moves to a
  /// core of its affinity mask where none of the first `seats` was, if there is one.
  void settle(u32 seat, u32 seats);

 private:
  std::vector<std::atomic<int>> cores_;
};

}  // namespace reprise::cpu
