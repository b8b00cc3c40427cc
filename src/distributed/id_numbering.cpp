#include "distributed/id_numbering.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <numeric>
#include <utility>

namespace reprise::distributed {
namespace {

using graph::NodeIds;

// By the high bits, since the owner's table goes by the low ones.
u32 owner_of(std::string_view id, u32 rank_count) {
  while (id.ends_with(".0")) id.remove_suffix(2);
  return static_cast<u32>((u64{std::hash<std::string_view>()(id)} >> 32U) * rank_count >> 32U);
}

// The reader refuses a zero byte in an id.
void append(std::vector<char>& text, std::string_view id) {
  text.insert(text.end(), id.begin(), id.end());
  text.push_back(0);
}

std::vector<char> packed(const NodeIds& ids) {
  u64 size_bytes = 0;
  for (u32 index = 0; index < ids.size(); ++index) size_bytes += ids[index].size() + 1;
  std::vector<char> text;
  text.reserve(size_bytes);
  for (u32 index = 0; index < ids.size(); ++index) append(text, ids[index]);
  return text;
}

/// The node of each tag. A node is numbered by the lowest rank that has it, after all those of lower ranks.
std::vector<u32> number_tags(const Ranks& ranks, u64 tag_count, std::span<const u32> listed,
                             std::span<const graph::Edge> edges) {
  std::vector<u32> nodes(tag_count, graph::kNone);
  const auto for_each_tag = [&](auto visit) {
    for (const u32 tag : listed) visit(nodes[tag]);
    for (const auto [source, target] : edges) {
      visit(nodes[source]);
      visit(nodes[target]);
    }
  };
  const u32 rank = ranks.rank();
  for_each_tag([&](u32& lowest_rank) { lowest_rank = rank; });
  ranks.keep_least(nodes);
  const std::vector<u32> counts = ranks.all_gather(static_cast<u32>(std::ranges::count(nodes, rank)));
  for (u32& node : nodes) node = node == rank ? graph::kNone : 0;
  u32 next = std::accumulate(counts.begin(), counts.begin() + rank, u32{0});
  for_each_tag([&](u32& node) {
    if (node == graph::kNone) node = next++;
  });
  ranks.add_up(nodes);
  return nodes;
}

}  // namespace

std::vector<u32> IdNumbering::tag(u32 count, detail::FunctionRef<std::string_view(u32)> id_at) {
  Boxes questions(ranks_.size());
  std::vector<u32> tags(count);
  for (u32 index = 0; index < count; ++index) {
    const std::string_view id = id_at(index);
    tags[index] = owner_of(id, ranks_.size());
    append(questions[tags[index]], id);
  }
  const std::vector<std::vector<u32>> answers = take_turn(std::move(questions), true);
  std::vector<u32> taken(ranks_.size());
  for (u32& tag : tags) {
    const u32 owner = tag;
    tag = answers[owner][taken[owner]++];
  }
  return tags;
}

void IdNumbering::serve() {
  while (!take_turn(Boxes(ranks_.size()), false).empty()) {
  }
}

std::vector<std::vector<u32>> IdNumbering::take_turn(Boxes questions, bool is_asking) {
  // A rank that left a turn halfway is out of step with the others, and must start no more.
  if (failure_) std::rethrow_exception(failure_);
  try {
    std::vector<std::vector<u32>> answers;
    if (!ranks_.any(is_asking)) return answers;
    questions = ranks_.deliver(std::move(questions));
    ranks_.together([&] {
      for (const std::vector<char>& question : questions) answers.push_back(answer(question));
    });
    return ranks_.deliver(std::move(answers));
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

std::vector<u32> IdNumbering::answer(const std::vector<char>& question) {
  std::vector<u32> tags;
  std::array<std::string_view, NodeIds::kBatch> ids;
  std::array<u32, NodeIds::kBatch> places{};
  for (std::size_t at = 0; at < question.size();) {
    std::size_t count = 0;
    for (; count < ids.size() && at < question.size(); at += ids[count++].size() + 1) ids[count] = &question[at];
    own_.find_batch(std::span(ids).first(count), places.data());
    for (std::size_t index = 0; index < count; ++index) {
      const u64 place = places[index] == NodeIds::kAbsent ? own_.intern(ids[index]) : places[index];
      const u64 tag = place * ranks_.size() + ranks_.rank();
      if (tag >= graph::kNone) throw Error(ErrorCode::too_large, "read: expected under 2^31 nodes, found more");
      tags.push_back(static_cast<u32>(tag));
    }
  }
  return tags;
}

DealtIds IdNumbering::finish(std::span<const u32> listed, std::span<graph::Edge> edges) && {
  std::vector<u32> own_nodes(own_.size());
  const std::vector<u32> counts = ranks_.all_gather(own_.size());
  const std::vector<char> text = packed(std::exchange(own_, {}));
  {
    const std::vector<u32> nodes = number_tags(ranks_, u64{std::ranges::max(counts)} * ranks_.size(), listed, edges);
    for (graph::Edge& edge : edges) edge = {nodes[edge.source], nodes[edge.target]};
    for (u64 place = 0; place < own_nodes.size(); ++place)
      own_nodes[place] = nodes[place * ranks_.size() + ranks_.rank()];
  }
  return {text, own_nodes, std::accumulate(counts.begin(), counts.end(), u32{0})};
}

}  // namespace reprise::distributed
