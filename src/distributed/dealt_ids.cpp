#include "distributed/dealt_ids.hpp"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

namespace reprise::distributed {
namespace {

constexpr u32 kNodesPerRound = 1U << 14U;

struct Record {
  explicit Record(const char* start) : id(start + sizeof(node)) { std::memcpy(&node, start, sizeof(node)); }
  [[nodiscard]] std::size_t size_bytes() const { return sizeof(node) + id.size() + 1; }

  u32 node = 0;
  std::string_view id;
};

/// The records from the first of which `is_wanted` holds.
template <class IsWanted>
std::span<const char> skip_to(std::span<const char> records, IsWanted is_wanted) {
  while (!records.empty()) {
    const Record record(records.data());
    if (is_wanted(record)) break;
    records = records.subspan(record.size_bytes());
  }
  return records;
}

std::vector<std::vector<char>> give_to_rank_zero(const Ranks& ranks, std::span<const char> bytes) {
  std::vector<std::vector<char>> outboxes(ranks.size());
  outboxes[0].assign(bytes.begin(), bytes.end());
  return ranks.deliver(std::move(outboxes));
}

}  // namespace

DealtIds::DealtIds(const std::vector<char>& text, const std::vector<u32>& nodes, u32 node_count)
    : node_count_(node_count) {
  std::vector<std::pair<u32, const char*>> ids;
  ids.reserve(nodes.size());
  for (const char* id = text.data(); ids.size() < nodes.size(); id += std::strlen(id) + 1) {
    ids.emplace_back(nodes[ids.size()], id);
  }
  std::ranges::sort(ids);
  records_.reserve(text.size() + nodes.size() * sizeof(u32));
  for (const auto& [node, id] : ids) {
    const char* const number = reinterpret_cast<const char*>(&node);
    records_.insert(records_.end(), number, number + sizeof(node));
    records_.insert(records_.end(), id, id + std::strlen(id) + 1);
  }
}

std::optional<u32> DealtIds::find(const Ranks& ranks, std::string_view id) const {
  const std::span<const char> rest = skip_to(records_, [&](const Record& record) { return record.id == id; });
  const u32 node = std::ranges::min(ranks.all_gather(rest.empty() ? graph::kNone : Record(rest.data()).node));
  return node == graph::kNone ? std::nullopt : std::optional(node);
}

std::string DealtIds::id_of(const Ranks& ranks, u32 node) const {
  const std::span<const char> rest = skip_to(records_, [&](const Record& record) { return record.node == node; });
  std::string id;
  for (const std::vector<char>& part : give_to_rank_zero(ranks, rest.empty() ? "" : Record(rest.data()).id)) {
    id.append(part.begin(), part.end());
  }
  return id;
}

graph::NodeIds DealtIds::gather(const Ranks& ranks) const {
  graph::NodeIds all;
  std::span<const char> unsent = records_;
  for (u64 first = 0; first < node_count_; first += kNodesPerRound) {
    const u64 end = std::min<u64>(first + kNodesPerRound, node_count_);
    const std::span<const char> later = skip_to(unsent, [&](const Record& record) { return record.node >= end; });
    const std::vector<std::vector<char>> parts = give_to_rank_zero(ranks, unsent.first(unsent.size() - later.size()));
    unsent = later;
    if (ranks.rank() != 0) continue;
    std::vector<std::string_view> ids(end - first);
    for (const std::vector<char>& part : parts) {
      for (std::size_t at = 0; at < part.size();) {
        const Record record(&part[at]);
        ids[record.node - first] = record.id;
        at += record.size_bytes();
      }
    }
    for (const std::string_view id : ids) all.intern(id);
  }
  return all;
}

}  // namespace reprise::distributed
