#include "graph/io/table/column_names.hpp"

#include <algorithm>

namespace reprise::graph {
namespace {

// `Source Node ID`, `source_id` and `SourceName` are all `source`.
std::string stem_of(Text name) {
  std::string stem = lower_case(name);
  std::erase_if(stem, [](char letter) { return Text(" _-.:#%").find(letter) != Text::npos; });
  for (const Text ending : {"id", "name", "node", "vertex"}) {
    if (stem.size() > ending.size() && stem.ends_with(ending)) stem.erase(stem.size() - ending.size());
  }
  return stem;
}

// Zero if it does not have the role.
u32 plainness(Role role, Text stem) {
  switch (role) {
    case Role::source:
      return stem == "source" ? 3
             : is_one_of(stem, {"src", "from", "origin", "sender", "node1", "id1", "vertex1", "nodea"})
                 ? 2
                 : u32{stem == "start"};
    case Role::target:
      return stem == "target" ? 3
             : is_one_of(stem, {"dst", "dest", "destination", "tgt", "trg", "to", "receiver", "recipient", "node2",
                                "id2", "vertex2", "nodeb"})
                 ? 2
                 : u32{stem == "end"};
    case Role::weight: break;
  }
  if (is_one_of(stem, {"weight", "weights", "edgeweight"})) return 2;
  return u32{
      is_one_of(stem, {"value", "count", "cost", "distance", "length", "capacity", "strength", "score", "rating"})};
}

}  // namespace

std::vector<std::size_t> columns_for(Role role, std::span<const std::string> names) {
  std::vector<std::size_t> columns;
  u32 best = 1;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const u32 rank = plainness(role, stem_of(names[index]));
    if (rank > best) columns.clear();
    if (rank >= best) columns.push_back(index);
    best = std::max(best, rank);
  }
  return columns;
}

std::vector<std::size_t> columns_named(Text name, std::span<const std::string> names) {
  std::vector<std::size_t> columns;
  const std::string lower = lower_case(name);
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (is_one_of(names[index], {lower})) columns.push_back(index);
  }
  return columns;
}

}  // namespace reprise::graph
