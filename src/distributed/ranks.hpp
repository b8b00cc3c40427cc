#pragma once

// The steps that ranks take together on the host while they arrange a graph. Each first waits for the others,
// and throws if one has gone.

#include <reprise/collective.hpp>

#include <numeric>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "collective/channel.hpp"

namespace reprise::distributed {

class Ranks {
 public:
  explicit Ranks(const Communicator& communicator);

  [[nodiscard]] const Communicator& communicator() const noexcept { return communicator_; }
  [[nodiscard]] Stream stream() const { return communicator_.device().stream(); }
  [[nodiscard]] u32 rank() const noexcept { return communicator_.rank(); }
  [[nodiscard]] u32 size() const noexcept { return communicator_.size(); }

  /// Runs `step`, and throws on every rank what it threw on the lowest.
  void together(detail::FunctionRef<void()> step) const { channel_.together(step); }
  void leave(const Error& cause) const { channel_.leave(cause); }

  template <class T>
  [[nodiscard]] std::vector<T> all_gather(const T& own) const {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>);
    std::vector<T> all(size());
    all_gather_bytes(&own, all.data(), sizeof(T));
    return all;
  }
  [[nodiscard]] u64 sum(u64 own) const {
    const std::vector<u64> all = all_gather(own);
    return std::accumulate(all.begin(), all.end(), u64{0});
  }
  [[nodiscard]] bool any(bool own) const { return sum(own ? 1 : 0) > 0; }

  /// Each element becomes its sum over the ranks.
  void add_up(std::span<u32> values) const;
  void add_up(std::span<f64> values) const;
  void keep_least(std::span<u32> values) const;

  /// Every rank's `values` become rank 0's.
  template <class T>
  void broadcast(std::vector<T>& values) const {
    values.resize(all_gather(values.size()).front());
    broadcast_bytes(std::as_writable_bytes(std::span(values)));
  }

  /// Gives `outboxes[r]` to rank `r`, and gives back what each rank had for this one. Large boxes go a few at a time,
  /// so that memory holds little more than their contents once.
  template <class T>
  [[nodiscard]] std::vector<std::vector<T>> deliver(std::vector<std::vector<T>> outboxes) const {
    std::vector<u64> sizes_bytes;
    sizes_bytes.reserve(size());
    for (const std::vector<T>& box : outboxes) sizes_bytes.push_back(box.size() * sizeof(T));
    std::vector<std::vector<T>> inboxes(size());
    inboxes[rank()] = std::move(outboxes[rank()]);
    deliver_bytes(
        sizes_bytes, [&](u32 to) { return std::as_bytes(std::span(outboxes[to])); },
        [&](u32 from, u64 size_bytes) {
          inboxes[from].resize(size_bytes / sizeof(T));
          return std::as_writable_bytes(std::span(inboxes[from]));
        },
        [&](u32 to) { outboxes[to] = std::vector<T>(); });
    return inboxes;
  }

  /// Moves records in rounds of bounded size. `post(item, outboxes)` is called for each number below `item_count`, and
  /// `take` gets each batch that comes here.
  template <class T, class Post, class Take>
  void shuffle(u64 item_count, Post post, Take take) const {
    constexpr u64 kItemsPerRound = u64{1} << 15U;
    for (u64 next = 0; any(next < item_count); next += kItemsPerRound) {
      std::vector<std::vector<T>> outboxes(size());
      for (u64 item = next; item < std::min(next + kItemsPerRound, item_count); ++item) post(item, outboxes);
      for (const std::vector<T>& batch : deliver(std::move(outboxes))) take(std::span(batch));
    }
  }

 private:
  void meet() const;
  void all_gather_bytes(const void* own, void* all, u64 size_bytes) const;
  void broadcast_bytes(std::span<std::byte> bytes) const;
  void deliver_bytes(const std::vector<u64>& sizes_bytes, detail::FunctionRef<std::span<const std::byte>(u32)> outbox,
                     detail::FunctionRef<std::span<std::byte>(u32, u64)> make_inbox,
                     detail::FunctionRef<void(u32)> drop_outbox) const;

  Communicator communicator_;
  collective::Channel& channel_;
};

}  // namespace reprise::distributed
