#include "graph/io/table/lookalikes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "graph/io/text/words.hpp"

namespace reprise::graph {
namespace {

std::string folded(Text id) {
  constexpr Text kNoBreakSpace = "\xC2\xA0";
  std::string plain;
  for (std::size_t at = 0; at < id.size(); ++at) {
    const bool is_no_break = id.substr(at).starts_with(kNoBreakSpace);
    if (is_no_break) ++at;
    if (!is_no_break && !is_blank(id[at])) {
      plain += id[at];
    } else if (!plain.ends_with(' ')) {
      plain += ' ';
    }
  }
  if (plain.ends_with('.')) plain.pop_back();
  return lower_case(plain);
}

}  // namespace

std::optional<std::pair<u32, u32>> find_lookalikes(const NodeIds& ids) {
  // An id that folding leaves alone is found among the ids themselves, so most files need no second table.
  NodeIds changed;
  std::vector<u32> node_of_changed;
  for (u32 node = 0; node < ids.size(); ++node) {
    if (std::ranges::all_of(ids[node], is_digit)) continue;
    const std::string plain = folded(ids[node]);
    if (plain == ids[node]) continue;
    if (const std::optional<u32> other = ids.find(plain))
      return std::pair(std::min(*other, node), std::max(*other, node));
    if (const u32 place = changed.intern(plain); place < node_of_changed.size())
      return std::pair(node_of_changed[place], node);
    node_of_changed.push_back(node);
  }
  return std::nullopt;
}

void warn_of_lookalikes(const NodeIds& ids, const FileErrors& errors, const ReadOptions& options) {
  if (const auto twins = options.on_warning ? find_lookalikes(ids) : std::nullopt) {
    options.on_warning(fmt::format("{}: {} and {} look alike, and are two nodes", errors.name,
                                   excerpt(ids[twins->first]), excerpt(ids[twins->second])));
  }
}

}  // namespace reprise::graph
