#pragma once

#include <functional>
#include <optional>

#include "graph/run/run.hpp"

namespace reprise::graph {

struct LoopOptions {
  /// Reaching this is no error here: the algorithm looks at its flag afterwards.
  u32 max_turns = 0;
  /// One word, tested before each turn. Without it, all `max_turns` are taken.
  Buffer<u32> flag = {};
  Swapping swaps = {};
  /// If given, one word that gets the turns taken.
  Buffer<u32> turns = {};
  /// Whether a turn uploads, as a pass over streamed windows does. The host then issues each turn.
  bool is_streamed = false;
  /// Whether turns are the call's progress. If not, the loop only checks for a stop.
  bool reports_progress = true;
};

/// An algorithm's iteration. If nobody watches the run, it is one replay with no wait. Otherwise it is replayed in
/// batches of turns, between which it reports and checks. The results are the same.
class DeviceLoop {
 public:
  /// Issues commands on the stream that it is given. What it allocates lasts only until it returns, so what goes from
  /// turn to turn is allocated beforehand. It may be called until the loop is destroyed.
  using Commands = std::function<void(const Stream&)>;

  DeviceLoop(const Run& run, LoopOptions options, Commands start, Commands turn);

  /// Issues `start` and the turns. It may be called again.
  void run() const;

 private:
  void repeat(const Stream& stream, const Scalar<u32>& most, const Buffer<u32>& turns) const;
  /// Waits for the turns, and gives how many were taken.
  [[nodiscard]] u32 take_turns(u32 most) const;

  Run run_;
  LoopOptions options_;
  Commands start_;
  Commands turn_;
  std::optional<Recording<>> whole_;
  std::optional<Recording<Scalar<u32>>> batch_;
  Buffer<u32> batch_turns_;
};

}  // namespace reprise::graph
