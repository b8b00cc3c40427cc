#include "graph/snapshot/node_ids.hpp"

#include <reprise/error.hpp>

#include <array>
#include <bit>
#include <functional>
#include <utility>

namespace reprise::graph {
namespace {

// Seven digits keep the direct table within 64 MiB. "007" is another id than "7", so it is no number here.
inline std::optional<u32> small_number(std::string_view id) {
  if (id.empty() || id.size() > 7 || (id.front() == '0' && id.size() > 1)) return std::nullopt;
  u32 number = 0;
  for (const char letter : id) {
    if (letter < '0' || letter > '9') return std::nullopt;
    number = number * 10 + static_cast<u32>(letter - '0');
  }
  return number;
}

u32 hash_of(std::string_view id) { return static_cast<u32>(std::hash<std::string_view>()(id)); }

}  // namespace

std::string_view NodeIds::operator[](u32 node) const {
  const u64 begin = node == 0 ? 0 : ends_[node - 1];
  return {text_.data() + begin, ends_[node] - begin};
}

std::optional<u32> NodeIds::find(std::string_view id) const {
  u32 node = kAbsent;
  if (const std::optional<u32> number = small_number(id)) {
    if (*number < node_of_number_.size()) node = node_of_number_[*number];
  } else {
    node = slots_[slot_of(id, hash_of(id))].node;
  }
  return node == kAbsent ? std::nullopt : std::optional(node);
}

void NodeIds::find_batch(std::span<const std::string_view> ids, u32* nodes) const {
  struct Hashed {
    u32 index;
    u32 hash;
  };
  std::array<u32, kBatch> numbers;
  std::array<Hashed, kBatch> all_hashed;
  std::size_t hashed_count = 0;
  const std::size_t mask = slots_.size() - 1;
  for (u32 index = 0; index < ids.size(); ++index) {
    numbers[index] = small_number(ids[index]).value_or(kAbsent);
    if (numbers[index] < node_of_number_.size()) __builtin_prefetch(&node_of_number_[numbers[index]]);
    if (numbers[index] != kAbsent) continue;
    all_hashed[hashed_count] = {index, hash_of(ids[index])};
    __builtin_prefetch(&slots_[all_hashed[hashed_count++].hash & mask]);
  }
  for (u32 index = 0; index < ids.size(); ++index) {
    nodes[index] = numbers[index] < node_of_number_.size() ? node_of_number_[numbers[index]] : kAbsent;
  }
  // A slot leads to the end of an id, and that to its text.
  const std::span<const Hashed> hashed = std::span(all_hashed).first(hashed_count);
  for (const auto [index, hash] : hashed) {
    std::size_t at = hash & mask;
    while (slots_[at].node != kAbsent && slots_[at].hash != hash) at = (at + 1) & mask;
    nodes[index] = slots_[at].node;
    if (nodes[index] != kAbsent) __builtin_prefetch(&ends_[nodes[index]]);
  }
  for (const auto [index, hash] : hashed) {
    if (nodes[index] != kAbsent) __builtin_prefetch((*this)[nodes[index]].data());
  }
  for (const auto [index, hash] : hashed) nodes[index] = slots_[slot_of(ids[index], hash)].node;
}

u32 NodeIds::intern(std::string_view id) {
  if (const std::optional<u32> number = small_number(id)) {
    if (*number >= node_of_number_.size()) node_of_number_.resize(std::bit_ceil(*number + 1), kAbsent);
    u32& node = node_of_number_[*number];
    if (node == kAbsent) node = append(id);
    return node;
  }
  if (2 * used_slots_ >= slots_.size()) grow_slots();
  const u32 hash = hash_of(id);
  Slot& slot = slots_[slot_of(id, hash)];
  if (slot.node == kAbsent) {
    slot = {hash, append(id)};
    ++used_slots_;
  }
  return slot.node;
}

u32 NodeIds::append(std::string_view id) {
  if (size() == kAbsent) throw Error(ErrorCode::too_large, "read: expected at most 4294967295 nodes, found more");
  text_ += id;
  ends_.push_back(text_.size());
  return size() - 1;
}

std::size_t NodeIds::slot_of(std::string_view id, u32 hash) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = hash & mask;
  while (slots_[at].node != kAbsent && (slots_[at].hash != hash || (*this)[slots_[at].node] != id))
    at = (at + 1) & mask;
  return at;
}

void NodeIds::grow_slots() {
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.node == kAbsent) continue;
    // They all differ, so their text need not be fetched.
    std::size_t at = slot.hash & (slots_.size() - 1);
    while (slots_[at].node != kAbsent) at = (at + 1) & (slots_.size() - 1);
    slots_[at] = slot;
  }
}

}  // namespace reprise::graph
