#pragma once

// Which earlier accesses of a launch are ordered before what an invocation does now.
//
// The interpreter runs groups one after another, so one count serves as the time of all. A barrier orders its group. A
// hand-off is a fence and then an atomic on one side, and an atomic on the same element and then a fence on the other;
// barriers extend either side to its group. A hand-off that is received also orders those that were sent before it,
// through any element. That may hide a race, but never invents one, and keeps the cost of each access constant.

#include <unordered_map>
#include <vector>

#include "ir/kernel.hpp"

namespace reprise::reference {

class HappensBefore {
 public:
  using Time = u64;

  explicit HappensBefore(u32 width) : width_(width), invocations_(width) {}

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] bool is_of_this_group(Time time) const { return time >= group_start_; }
  /// As in `Deed`.
  [[nodiscard]] u64 id_of(u32 invocation) const { return group_ * width_ + invocation; }

  void begin_group(u64 group);
  void barrier();
  void fence(u32 invocation);
  void atomic(u32 invocation, const std::byte* place, bool writes);

  /// Whether what invocation `id` did at `time` is ordered before what `invocation` of the running group does now.
  [[nodiscard]] bool orders(u64 id, Time time, u32 invocation) const;

 private:
  /// At `sent`, the accesses from before `before` were handed off. Both rise along a list.
  struct HandOff {
    Time before = 0;
    Time sent = 0;
  };
  using HandOffs = std::unordered_map<u64, std::vector<HandOff>>;

  struct Invocation {
    /// Its last fence, and the last barrier before that.
    Time fenced = 0;
    Time met_before_fence = 0;
    /// The latest hand-off that its atomics have seen, and the latest of those that a fence has followed.
    Time seen = 0;
    Time received = 0;
  };

  void send(HandOffs& hand_offs, u64 sender, Time before) const;
  static bool is_received(const HandOffs& hand_offs, u64 sender, Time time, Time received);

  const u32 width_;
  u64 group_ = 0;
  Time now_ = 0;
  Time group_start_ = 0;
  Time met_ = 0;
  /// The group's last fence that a barrier has followed.
  Time group_fenced_ = 0;
  bool has_fenced_ = false;
  std::vector<Invocation> invocations_;

  HandOffs by_invocation_;
  HandOffs by_group_;
  std::unordered_map<const std::byte*, Time> last_sent_through_;
};

}  // namespace reprise::reference
