#include "backends/reference/checks/happens_before.hpp"

#include <algorithm>

namespace reprise::reference {

void HappensBefore::begin_group(u64 group) {
  group_ = group;
  group_start_ = met_ = ++now_;
  group_fenced_ = 0;
  if (has_fenced_) std::ranges::fill(invocations_, Invocation{});
}

void HappensBefore::barrier() {
  met_ = ++now_;
  if (!has_fenced_) return;
  Time seen = 0;
  Time received = 0;
  for (const Invocation& each : invocations_) {
    group_fenced_ = std::max(group_fenced_, each.fenced);
    seen = std::max(seen, each.seen);
    received = std::max(received, each.received);
  }
  for (Invocation& each : invocations_) {
    each.seen = seen;
    each.received = received;
  }
}

void HappensBefore::fence(u32 invocation) {
  has_fenced_ = true;
  Invocation& own = invocations_[invocation];
  own.fenced = ++now_;
  own.met_before_fence = met_;
  own.received = own.seen;
}

void HappensBefore::atomic(u32 invocation, const std::byte* place, bool writes) {
  if (!has_fenced_) return;
  Invocation& own = invocations_[invocation];
  if (const auto sent = last_sent_through_.find(place); sent != last_sent_through_.end()) {
    own.seen = std::max(own.seen, sent->second);
  }
  if (!writes || (own.fenced == 0 && group_fenced_ == 0)) return;
  last_sent_through_[place] = ++now_;
  send(by_invocation_, id_of(invocation), own.fenced);
  send(by_group_, group_, std::max(group_fenced_, own.met_before_fence));
}

void HappensBefore::send(HandOffs& hand_offs, u64 sender, Time before) const {
  if (before <= group_start_) return;
  std::vector<HandOff>& list = hand_offs[sender];
  if (list.empty() || list.back().before < before) list.push_back({before, now_});
}

bool HappensBefore::is_received(const HandOffs& hand_offs, u64 sender, Time time, Time received) {
  const auto list = hand_offs.find(sender);
  if (list == hand_offs.end()) return false;
  const auto first = std::ranges::upper_bound(list->second, time, {}, &HandOff::before);
  return first != list->second.end() && first->sent <= received;
}

bool HappensBefore::orders(u64 id, Time time, u32 invocation) const {
  if (id == id_of(invocation) || (is_of_this_group(time) && time < met_)) return true;
  const Time received = invocations_[invocation].received;
  return received > time &&
         (is_received(by_invocation_, id, time, received) || is_received(by_group_, id / width_, time, received));
}

}  // namespace reprise::reference
