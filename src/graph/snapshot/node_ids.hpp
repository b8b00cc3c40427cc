#pragma once

#include <reprise/types.hpp>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace reprise::graph {

/// Numbers ids in the order in which they first come, and gives each back as it was spelled.
class NodeIds {
 public:
  static constexpr u32 kAbsent = ~u32{0};
  static constexpr std::size_t kBatch = 64;

  [[nodiscard]] u32 size() const noexcept { return static_cast<u32>(ends_.size()); }
  [[nodiscard]] std::string_view operator[](u32 node) const;
  [[nodiscard]] std::optional<u32> find(std::string_view id) const;
  /// Gives each of up to `kBatch` ids its node or `kAbsent`. In a large graph this is several times as fast as `find`,
  /// which waits for one cache miss at a time.
  void find_batch(std::span<const std::string_view> ids, u32* nodes) const;
  /// The node with this id, which is added if it is new. Throws `too_large` past 2^32 - 1 nodes.
  u32 intern(std::string_view id);

 private:
  struct Slot {
    u32 hash = 0;
    u32 node = kAbsent;
  };

  u32 append(std::string_view id);
  [[nodiscard]] std::size_t slot_of(std::string_view id, u32 hash) const;
  void grow_slots();

  std::string text_;
  std::vector<u64> ends_;
  // Most files use small numbers, which index a table directly: a third of the cache misses of hashing.
  std::vector<u32> node_of_number_;
  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::size_t used_slots_ = 0;
};

}  // namespace reprise::graph
