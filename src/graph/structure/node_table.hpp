#pragma once

#include <reprise/graph/snapshot.hpp>
#include <reprise/kernel.hpp>

#include <bit>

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
    const auto find = [&](const Val<u32>& index) {
      if_found(nodes[index].load(), [&](const Val<u32>& slot) { use(index, slot); });
    };
    if constexpr (IsSerial) {
      // Most are not there, and a CPU cannot guess which. So a loop without a branch first drops nearly all of those.
      for_(first, first + count, kCandidates, [&](Val<u32> begin) {
        Var<u32> kept(0);
        for_(begin, begin + min(first + count - begin, kCandidates), [&](Val<u32> index) {
          candidates_[kept & (kCandidates - 1)] = index;
          kept += cast<u32>(filter_of(nodes[index].load()));
        });
        for_(0, kept, [&](Val<u32> at) { find(candidates_[at & (kCandidates - 1)].load()); });
      });
    } else {
      for_(subgroup_lane(), count, subgroup_size(), [&](Val<u32> at) { find(first + at); });
    }
  }

 private:
  static constexpr u32 kFilterBytesPerSlot = 4;
  static constexpr u32 kCandidates = 512;

  [[nodiscard]] Val<u32> home_of(const Val<u32>& node) const { return wrapping_multiply(node, 0x9E3779B1U) >> shift_; }
  [[nodiscard]] Ref<u8> filter_of(const Val<u32>& node) const {
    return filter_[node & (size() * kFilterBytesPerSlot - 1) & (Slots * kFilterBytesPerSlot - 1)];
  }

  template <class Use>
  void if_found(const Val<u32>& node, Use use) const {
    Var<u32> slot = home_of(node);
    Var<u32> seen = key(slot).load();
    while_([&] { return (seen != node) & (seen != kNone); },
           [&] {
             slot = (slot + 1) & mask_;
             seen = key(slot);
           });
    if_(seen == node, [&] { use(slot & (Slots - 1)); });
  }

  Shared<u32> keys_;
  Shared<u8> filter_;
  Shared<u32> candidates_;
  Val<u32> shift_;
  Val<u32> mask_;
};

}  // namespace reprise::graph
