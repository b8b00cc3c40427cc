#pragma once

#include <reprise/graph/snapshot.hpp>
#include <reprise/kernel.hpp>

#include <bit>
#include <vector>

namespace reprise::graph {

/// A group's set of nodes in shared memory, by open addressing. It is at most half full, and where there is room an
/// eighth. `IsSerial` is for a group of one. Constant masks prove all indices to be in range.
template <u32 Slots, bool IsSerial>
class NodeTable {
 public:
  /// For 1 to `Slots / 2` entries.
  explicit NodeTable(const Val<u32>& entry_count)
      : keys_(Slots),
        filter_(IsSerial ? Slots * kFilterBytesPerSlot : 1),
        candidates_(IsSerial ? kCandidates : 1),
        shift_(max(count_leading_zeros(entry_count * 8 - 1), constant<u32>(std::countl_zero(Slots - 1)))),
        mask_(constant(kNone) >> shift_) {}

  [[nodiscard]] Val<u32> size() const { return mask_ + 1; }
  /// `kNone` in an empty slot.
  [[nodiscard]] Ref<u32> key(const Val<u32>& slot) const { return keys_[slot & (Slots - 1)]; }

  /// By the whole group, of which each invocation takes every `group_size()`-th slot.
  void clear() const {
    for_(local_id(), size(), group_size(), [&](Val<u32> slot) { key(slot) = kNone; });
    if (IsSerial) for_(0, size() * kFilterBytesPerSlot, [&](Val<u32> at) { filter_[at] = 0; });
  }

  /// Of a node that is not there. Gives its slot.
  [[nodiscard]] Val<u32> insert(const Val<u32>& node) const {
    if (IsSerial) filter_of(node) = 1;
    Var<u32> slot = home_of(node);
    while_([&] { return atomic_compare_exchange(key(slot), kNone, node) != kNone; },
           [&] { slot = (slot + 1) & mask_; });
    return slot.load();
  }

  /// By a subgroup: calls `use(index, slot)` for each of `count` `nodes` from `first` on that is there.
  template <class Use>
  void find_each(const Span<const u32>& nodes, const Val<u32>& first, const Val<u32>& count, Use use) const {
    if constexpr (IsSerial) {
      // Most are not there, and a CPU cannot guess which. So a loop without a branch first drops nearly all of those.
      for_(first, first + count, kCandidates, [&](Val<u32> begin) {
        Var<u32> kept(0);
        for_(begin, begin + min(first + count - begin, kCandidates), [&](Val<u32> index) {
          candidates_[kept & (kCandidates - 1)] = index;
          kept += cast<u32>(filter_of(nodes[index].load()));
        });
        for_(0, kept, [&](Val<u32> at) {
          const Val<u32> index = candidates_[at & (kCandidates - 1)];
          if_found(nodes[index].load(), [&](const Val<u32>& slot) { use(index, slot); });
        });
      });
    } else {
      // The tables leave room for few groups at once, so each lane has several loads in flight to hide their latency.
      for_(0, count, subgroup_size() * kLoadsInFlight, [&](Val<u32> begin) {
        const auto start_of = [&](u32 load) { return begin + subgroup_size() * constant(load); };
        std::vector<Val<u32>> loaded;
        unroll(kLoadsInFlight, [&](u32 load) {
          const Val<u32> at = start_of(load) + subgroup_lane();
          loaded.push_back(select(at < count, [&] { return nodes[first + at].load(); }, kNone));
        });
        unroll(kLoadsInFlight, [&](u32 load) {
          if_(start_of(load) < count, [&] {
            if_found(loaded[load], [&](const Val<u32>& slot) { use(first + start_of(load) + subgroup_lane(), slot); });
          });
        });
      });
    }
  }

 private:
  static constexpr u32 kFilterBytesPerSlot = 4;
  static constexpr u32 kCandidates = 512;
  static constexpr u32 kLoadsInFlight = 4;

  [[nodiscard]] Val<u32> home_of(const Val<u32>& node) const { return wrapping_multiply(node, 0x9E3779B1U) >> shift_; }
  [[nodiscard]] Ref<u8> filter_of(const Val<u32>& node) const {
    return filter_[node & (size() * kFilterBytesPerSlot - 1) & (Slots * kFilterBytesPerSlot - 1)];
  }

  // `kNone` is never found.
  template <class Use>
  void if_found(const Val<u32>& node, Use use) const {
    Var<u32> slot = home_of(node);
    Var<u32> seen = key(slot).load();
    const auto has_collided = [&] { return (seen != node) & (seen != kNone); };
    // A vote keeps the lanes together, where a loop that each left by itself would let them drift apart.
    while_([&] { return IsSerial ? has_collided() : subgroup_any(has_collided()); },
           [&] {
             slot = (slot + (IsSerial ? constant(1U) : cast<u32>(has_collided()))) & mask_;
             seen = key(slot);
           });
    if_(seen != kNone, [&] { use(slot & (Slots - 1)); });
  }

  Shared<u32> keys_;
  Shared<u8> filter_;
  Shared<u32> candidates_;
  Val<u32> shift_;
  Val<u32> mask_;
};

}  // namespace reprise::graph
